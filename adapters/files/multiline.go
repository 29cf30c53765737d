package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// A record is cut before the line that would take it over either limit. That line starts another.
const (
	maxRecordLines = 10_000
	maxRecordBytes = 4 << 20
)

// multiline says which lines belong to the one before. At most one pattern is set.
type multiline struct {
	given            *option.Value
	start, continues *regexp.Regexp
}

func (m *multiline) declare(spec *option.Spec) {
	spec.Object(&m.given, "multiline", `How lines are joined into records, such as {"start": "^\\d{4}-"}.`).Tolerate(nil).
		Shaped(option.ObjectOf(new(multiline).declarePatterns)).More("For lines. See [records of several lines](files.md#records-of-several-lines).")
}

func (m *multiline) declarePatterns(spec *option.Spec) {
	compile := func(to **regexp.Regexp) func(*option.Value) error {
		return func(v *option.Value) (err error) {
			if v.Kind != option.String || v.Text == "" {
				return errors.New("must be a regular expression")
			} else if *to, err = regexp.Compile(v.Text); err != nil {
				return fmt.Errorf("must be a regular expression in Go's syntax: %w", err)
			}
			return nil
		}
	}
	spec.Func("start", "A regular expression that is found in the first line of a record, and in no other.", compile(&m.start)).Shaped(option.AName())
	spec.Func("continues", "A regular expression that is found in the lines of a record after its first.", compile(&m.continues)).Shaped(option.AName())
}

func (m *multiline) plan(plan *component.Plan, format string) {
	if m.given == nil {
		return
	}
	var spec option.Spec
	m.declarePatterns(&spec)
	if sound := spec.Decode(plan.Reporter, m.given, m.given); sound && (m.start == nil) == (m.continues == nil) {
		plan.Problem(m.given, "", `"multiline" needs either "start" or "continues"`)
	} else if format != linesFormat {
		plan.Problem(m.given, `Remove it, or add "format": "lines".`, "this is only for lines, not for %s", format)
	}
}

// joins reports whether a line that is not blank belongs to the record before it.
func (m *multiline) joins(line []byte) bool {
	if m.start != nil {
		return !m.start.Match(line)
	}
	return m.continues.Match(line)
}

// A joinedRecord is lines that have been looked at, and not taken.
type joinedRecord struct {
	text      []byte
	size      int // In the file.
	newlines  int64
	undecoded error
	open      bool // The file ends before anything shows that the record does.
	cut       bool
}

// readJoined is read for records of several lines. The position is always at the start of one, so none is ever half in a checkpoint.
func (s *spout) readJoined(out *tuple.Builder, limit int) error {
	r := s.reading
	for end := r.Offset + 2*readBytes; limit > 0 && r.Offset < end; limit-- {
		number := r.Lines + 1
		switch line, status := r.next(); status {
		case whole:
			if r.putBack(len(line)+len(r.encoding.newline), 1); !s.emitJoined(out, false) {
				return s.readEnd(out, r.buffer[r.start:], false)
			}
		case tooLong:
			s.rejectTooLong(number, line)
		case atEnd:
			return s.readEnd(out, line, false)
		case skipped:
		}
	}
	return s.pauseReading()
}

// emitJoined takes the next record, or a blank line, and reports whether it could. If the file isComplete, its end ends a record.
func (s *spout) emitJoined(out *tuple.Builder, isComplete bool) bool {
	r := s.reading
	record, number := s.join(isComplete), r.Lines+1
	if record.open {
		return false
	}
	raw := r.buffer[r.start : r.start+record.size]
	r.take(record.size)
	if r.Lines += record.newlines; len(record.text) == 0 {
		return true
	}
	if r.Unended {
		if first, _, _ := bytes.Cut(record.text, []byte("\n")); s.multiline.joins(first) {
			s.task.Log().Warn(fmt.Sprintf(`%s:%d continues a record that was taken as complete, so it starts one of its own; `+
				`a longer "settle" would have waited for it`, r.source.File, number))
		}
	}
	if r.Unended = false; record.cut {
		s.warner(r.file)(fmt.Sprintf(`a record has more than %d lines or %d MiB, and is cut into several; does "multiline" fit this file?`,
			maxRecordLines, maxRecordBytes>>20))
	}
	if record.undecoded != nil {
		s.reject(r.file, number, raw, record.undecoded.Error())
	} else {
		out.Text(record.text)
		s.endTuple(out, number)
	}
	return true
}

// join looks ahead to the end of the record at the position. Blank lines are part of its text only between others.
func (s *spout) join(isComplete bool) (record joinedRecord) {
	r, text := s.reading, s.joined[:0]
	defer func() { s.joined = text }()
	for ended := true; ended; {
		var raw []byte
		raw, ended = r.ahead(record.size)
		isFirst := record.size == 0
		isOver := !isFirst && (record.size+len(raw) > maxRecordBytes || record.newlines == maxRecordLines)
		if !ended && isOver {
			return record
		} else if record.open = !ended && !isComplete; record.open {
			return record
		}
		line, undecoded := r.encoding.decode(raw)
		isBlank := len(bytes.TrimSpace(line)) == 0
		if !isFirst && !isBlank && !s.multiline.joins(line) {
			return record
		} else if record.cut = isOver; isOver {
			return record
		}
		if !isFirst {
			text = append(text, '\n')
		}
		if text = append(text, line...); !isBlank {
			record.text = text
		}
		if undecoded != nil && !isFirst {
			undecoded = fmt.Errorf("in line %d of this record, %w", record.newlines+1, undecoded)
		}
		if record.size, record.undecoded = record.size+len(raw), cmp.Or(record.undecoded, undecoded); ended {
			record.size, record.newlines = record.size+len(r.encoding.newline), record.newlines+1
		}
		if isFirst && isBlank {
			break
		}
	}
	return record
}
