package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/adapters/internal/records"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

var (
	errInQuote = errors.New("the file ends inside a quote, which may yet be closed")
	errGrew    = errors.New(`the row was taken as complete and then grew by this; a longer "settle" would have waited for it`)
)

// readRow emits the row that starts with a line which has just been taken, with newline bytes after it.
// An error says that reading stops here, and the row has been put back if it had a newline.
func (s *spout) readRow(out *tuple.Builder, raw []byte, number int64, newline int) (emitted bool, _ error) {
	r := s.reading
	grew := r.Unended
	if r.Unended = false; number <= r.Header.Lines {
		return false, nil
	}
	row, undecoded := r.encoding.decode(raw)
	taken, lines := len(raw)+newline, int64(1)
	err := r.table.Split(row)
	if grew && len(bytes.TrimSpace(row)) > 0 {
		err = errGrew
	} else if errors.Is(err, records.ErrOpenQuote) && newline > 0 {
		r.putBack(taken, 1)
		long := r.gather(row, taken)
		if errors.Is(long.fault, errInQuote) {
			return false, errInQuote
		}
		// If the lines make no sound row, only the first is to blame, and the others are read for themselves.
		if row, err = long.text[:len(row)], long.fault; err == nil {
			row, taken, lines, undecoded, r.Unended = long.text, long.size, long.newlines, cmp.Or(undecoded, long.undecoded), long.unended
			if r.table.LooksLikeRows(row) {
				s.warnOfStrayQuotes(number)
			}
		}
		r.take(taken)
		r.Lines += lines
	}
	if err = cmp.Or(undecoded, err); err == nil {
		err = r.table.Append(out)
	}
	if err != nil && errors.As(err, new(records.NewHeader)) {
		if newline > 0 {
			r.putBack(taken, lines)
		}
		return false, err
	}
	return s.endRecord(out, row, number, err), nil
}

func (s *spout) warnOfStrayQuotes(line int64) {
	const mostWarnings = 5
	if f := s.reading.file; f.strayQuotes < mostWarnings {
		f.strayQuotes++
		s.task.Log().Warn(fmt.Sprintf("%s:%d: a quoted cell holds what look like rows; if they are, its quotes are stray", f.source.File, line))
	}
}

// stopAtRow closes the open file after an error from readRow.
func (s *spout) stopAtRow(out *tuple.Builder, cause error) error {
	r := s.reading
	if errors.Is(cause, errInQuote) {
		return s.readEnd(out, r.buffer[r.start:], true)
	}
	s.reading, r.Unended = nil, false
	r.sum()
	r.close()
	return s.refuse(r.file, cause.Error())
}

// endRecord finishes the tuple whose values were appended, or drops it for the fault that they met.
func (s *spout) endRecord(out *tuple.Builder, text []byte, number int64, fault error) (emitted bool) {
	if fault == nil {
		s.endTuple(out, number)
		return true
	}
	out.Truncate(out.Len())
	if errors.Is(fault, records.ErrNoRecord) {
		return false
	}
	letter := component.Letter{Origin: tuple.Origin{Source: s.reading.source, Line: number}, Cause: fault.Error()}
	if text != nil {
		letter.Fields = map[string]tuple.Value{"line": message.AppendAsIs(nil, text)}
	}
	s.task.Reject(letter)
	s.anyNew = true
	return false
}

// A longRow is one with line breaks in its cells.
type longRow struct {
	text             []byte
	size             int // In the file.
	newlines         int64
	unended          bool
	fault, undecoded error
}

// gather joins lines to the first, which has that size in the file, until the row's quotes are closed. It takes none.
func (r *reader) gather(first []byte, size int) longRow {
	row := longRow{text: bytes.Clone(first), size: size, newlines: 1, fault: records.ErrOpenQuote}
	for errors.Is(row.fault, records.ErrOpenQuote) && !row.unended {
		raw, ended := r.ahead(row.size)
		if row.size += len(raw); row.size > maxLineBytes {
			row.fault = fmt.Errorf("a quote is opened and not closed within %d MiB", maxLineBytes>>20)
			return row
		}
		if row.unended = !ended; ended {
			row.size, row.newlines = row.size+len(r.encoding.newline), row.newlines+1
		} else if r.settledAs != r.seen || !errors.Is(r.err, io.EOF) {
			row.fault = errInQuote
			return row
		}
		line, err := r.encoding.decode(raw)
		row.text, row.undecoded = append(append(row.text, '\n'), line...), cmp.Or(row.undecoded, err)
		if records.Closes(line) {
			row.fault = r.table.Split(row.text)
		}
	}
	if row.fault != nil || !r.table.Fits() {
		row.fault = errors.New("a quote is opened and not closed in this line, and the lines after it do not complete the row")
	}
	return row
}

// putBack undoes the taking of bytes that are still in the buffer, and not yet in the digest.
func (r *reader) putBack(size int, lines int64) {
	r.take(-size)
	r.Lines -= lines
}

// ahead returns the line that starts that far after what has been taken, and whether it has a newline.
// One without is the last, or reaches beyond the limit of a line. The bytes are valid until the next call.
func (r *reader) ahead(from int) (line []byte, ended bool) {
	for searched := from; ; r.fill() {
		rest := r.buffer[r.start:]
		if end := r.encoding.indexNewline(rest, searched); end >= 0 {
			return rest[from:end], true
		} else if r.err != nil || len(rest) > maxLineBytes {
			return rest[from:], false
		}
		searched = max(from, len(rest)-1)
	}
}
