package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/topohost/topohost/adapters/internal/records"
	"github.com/topohost/topohost/host/unstable/outage"
)

// A fileStart is the first lines of a file of records, decoded.
type fileStart struct {
	lines    [][]byte
	whole    int // Those that end in a newline.
	encoding string
	bad      []int // The lines that could not be decoded.
	accented int   // The others that are not ASCII.
}

func (s fileStart) isBlank() bool {
	return !slices.ContainsFunc(s.lines, func(line []byte) bool { return len(bytes.TrimSpace(line)) > 0 })
}

// readStart takes nothing from r, which is at the start of its file.
func (d *definition) readStart(r *reader) (start fileStart) {
	const mostBytes, mostObjects = 1 << 20, 1000
	mostLines := mostObjects
	if d.hasCells() {
		mostLines = records.HeaderLines
		r.Layout = layoutOfCells(r.buffer, d.encoding)
		r.encoding = d.encoding.under(r.Layout)
	}
	start.encoding = r.encoding.name
	for from, ended := 0, true; ended && from < mostBytes && len(start.lines) < mostLines; {
		var raw []byte
		if raw, ended = r.ahead(from); from+len(raw) > mostBytes && d.hasCells() && (from > 0 || !d.dialect.Headless) {
			break
		} else if ended {
			start.whole++
		}
		line, err := r.encoding.decode(raw)
		if err != nil && ended {
			start.bad = append(start.bad, len(start.lines))
		} else if err == nil && !records.IsASCII(line) {
			start.accented++
		}
		start.lines, from = append(start.lines, bytes.Clone(line)), from+len(raw)+len(r.encoding.newline)
	}
	return start
}

// layoutOfCells is layoutOf for a spreadsheet's file.
func layoutOfCells(start []byte, given textEncoding) layout {
	l := layoutOf(start)
	// A Mac ends rows in CR, but breaks lines within cells with LF.
	for i, outside := range bytes.Split(start[:min(len(start), 1<<16)], []byte(`"`)) {
		if end := bytes.IndexAny(outside, "\r\n"); i%2 == 0 && end >= 0 {
			rest := bytes.TrimLeft(outside[end:], "\r\x00")
			l.ReturnsOnly = l.ReturnsOnly || len(rest) > 0 && rest[0] != '\n' && len(given.under(layout{Encoding: l.Encoding}).newline) == 1
			break
		}
	}
	// One folder often has exports in both, and UTF-8 read as windows-1252 would be wrong without a sign.
	lines := start[:bytes.LastIndexAny(start, "\r\n")+1]
	if l.Encoding == "" && given.name == "windows-1252" && !records.IsASCII(lines) && utf8.Valid(lines) {
		l.Encoding = "utf-8"
	}
	return l
}

// checkStart says why none of a file should be read.
func (d *definition) checkStart(start fileStart) error {
	if d.holds == jsonlFormat {
		return records.CheckJSONLines(start.lines)
	} else if len(start.bad) > start.accented+1 {
		return start.wrongEncoding()
	}
	return nil
}

func (d *definition) findHeader(start fileStart) (*records.Header, error) {
	switch header := d.dialect.FindHeader(start.lines); {
	case header == nil && start.whole < len(start.lines):
		return nil, errUnfinished
	case header == nil:
		return nil, fmt.Errorf("there is no header in the first %d lines, or the first MiB", records.HeaderLines)
	case slices.Contains(start.bad, int(header.Lines)-1):
		return nil, start.wrongEncoding()
	default:
		return header, nil
	}
}

func (s fileStart) wrongEncoding() error {
	return fmt.Errorf(`the file is not in %s, as line %d shows; set "encoding", which for a spreadsheet on Windows is often "windows-1252"`, s.encoding, s.bad[0]+1)
}

// errUnfinished is for a file that ends before its header does.
var errUnfinished = errors.New("the file has no whole header")

// openRecords goes on from open. A file that is no good is refused, and keeps its position so that it can be mended.
func (s *spout) openRecords(r *reader) error {
	f := r.file
	s.anyRead = s.anyRead || f.Offset == 0
	err := s.startRecords(r)
	if err == nil {
		f.RefusedAs, s.reading = "", r
		return nil
	}
	r.close()
	switch atEnd := errors.Is(r.err, io.EOF); {
	case outage.Is(err):
		return s.stumble(f, err)
	case r.err != nil && !atEnd:
		return s.stumble(f, r.err)
	case atEnd && !s.settled(f): // Its header may be yet to come.
		return nil
	case errors.Is(err, errUnfinished):
		return s.complete(f, "")
	}
	return s.refuse(f, err.Error())
}

func (s *spout) startRecords(r *reader) (err error) {
	var start fileStart
	header := r.Header
	if r.Offset == 0 {
		start, header = s.readStart(r), nil
	} else if header == nil && s.hasCells() { // So far it was read as lines.
		again, err := openReader(s.disk, &file{path: r.path, seen: r.seen}, s.encoding, make([]byte, readBytes), time.Time{})
		if err != nil {
			return err
		}
		start = s.readStart(again)
		again.close()
	}
	if err := s.checkStart(start); err != nil {
		return err
	}
	if s.holds == jsonlFormat {
		r.objects = s.dialect.NewObjects(s.warner(r.file))
		r.objects.WarnOfAbsent(start.lines)
		return nil
	}
	if header == nil {
		if header, err = s.findHeader(start); err != nil {
			return err
		}
	}
	if r.table, err = s.dialect.NewTable(header, s.warner(r.file)); err != nil {
		return err
	} else if r.Offset == 0 && int64(start.whole) < header.Lines {
		return errUnfinished
	}
	r.Header = header
	return nil
}

// warner returns a function that logs a note about f, unless that has been said of it, or of many files.
func (s *spout) warner(f *file) func(note string) {
	const mostFiles, mostNotes = 10, 1000
	return func(note string) {
		told := s.warned[note]
		if len(told) == mostFiles || slices.Contains(told, f.path) {
			return
		}
		if len(s.warned) == mostNotes {
			clear(s.warned)
		}
		if s.warned[note] = append(told, f.path); len(told)+1 == mostFiles {
			note += " (this will not be said of more files)"
		}
		s.task.Log().Warn(f.source.File + ": " + note)
	}
}
