package script

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/csvcell"
)

const byteOrderMark = "\uFEFF"

// A layout says what a program's output holds.
type layout struct {
	format format
	header bool
	null   []byte
	fields []string
	types  []cellType
	// fromOutside says that the text is a spout's, so blank lines and a byte order mark are not values.
	fromOutside bool
}

// A decoder reads the records of one run of a program.
type decoder struct {
	*layout
	records int64 // Read so far, a header and blank lines included.

	columns []int // Of each field. Nil while the header is awaited.
	width   int

	cells   []cell
	values  []tuple.Value
	scratch []byte
}

type cell struct {
	text   []byte
	quoted bool
}

// A headerError spoils all the records after it.
type headerError struct{ error }

func (l *layout) newDecoder() *decoder {
	d := &decoder{layout: l, width: len(l.fields), values: make([]tuple.Value, len(l.fields))}
	for column := 0; column < d.width && !l.header; column++ {
		d.columns = append(d.columns, column)
	}
	return d
}

func (d *decoder) awaitsHeader() bool { return d.columns == nil }

// decode takes the next record of b. If that holds a tuple, it appends its values to out and ends it.
// Otherwise it drops whatever the caller has appended for it.
func (d *decoder) decode(b *block, out *tuple.Builder, origin tuple.Origin) (record []byte, err error) {
	record = b.next()
	if d.records++; d.records == 1 && (d.fromOutside || d.header) {
		record = bytes.TrimPrefix(record, []byte(byteOrderMark))
	}
	switch {
	case b.tooLong:
		err = errTooLong
	case d.isBlank(record):
	case d.awaitsHeader():
		if err = d.readHeader(record); err != nil {
			err = headerError{err}
		}
	default:
		if err = d.appendValues(out, record); err == nil {
			out.End(origin)
			return record, nil
		}
	}
	out.Truncate(out.Len())
	return record, err
}

// isBlank is false for the empty line that spells a lone empty field.
func (d *decoder) isBlank(record []byte) bool {
	if d.fromOutside || d.format == jsonl {
		return len(bytes.TrimSpace(record)) == 0
	}
	return len(record) == 0 && (d.width > 1 || d.awaitsHeader())
}

func (d *decoder) readHeader(record []byte) error {
	if err := d.cut(record); err != nil {
		return err
	}
	var names []string
	for _, c := range d.cells {
		names = append(names, strings.TrimSpace(string(d.content(c))))
	}
	var columns []int
	for _, field := range d.fields {
		column := slices.Index(names, strings.TrimSpace(field))
		if column < 0 {
			return fmt.Errorf(`as a %s header it has no column %q, which is among the "outputs"`, d.format, field)
		} else if slices.Contains(names[column+1:], names[column]) {
			return fmt.Errorf("as a header it has two columns called %q", field)
		}
		columns = append(columns, column)
	}
	d.columns, d.width = columns, len(names)
	return nil
}

func (d *decoder) appendValues(out *tuple.Builder, record []byte) error {
	switch d.format {
	case lines:
		return d.appendCell(out, 0, cell{text: record})
	case jsonl:
		return d.appendJSON(out, record)
	}
	if err := d.cut(record); err != nil {
		return err
	}
	if len(d.cells) != d.width {
		return fmt.Errorf("as %s it has %d field(s), where %d are expected for %s",
			d.format, len(d.cells), d.width, strings.Join(d.fields, ", "))
	}
	for field, column := range d.columns {
		if err := d.appendCell(out, field, d.cells[column]); err != nil {
			return err
		}
	}
	return nil
}

// cut divides a record into cells.
func (d *decoder) cut(rest []byte) error {
	const mostColumns = 1 << 16
	separator := d.format.separator()
	for d.cells = d.cells[:0]; len(d.cells) < mostColumns; rest = rest[1:] {
		if d.format == csv && len(rest) > 0 && rest[0] == '"' {
			length, _ := csvcell.ClosingQuote(rest[1:])
			if length < 0 || length+2 < len(rest) && rest[length+2] != separator {
				return fmt.Errorf("field %d starts with a quote and does not end with one", len(d.cells)+1)
			}
			d.cells, rest = append(d.cells, cell{rest[1 : 1+length], true}), rest[length+2:]
		} else {
			end := bytes.IndexByte(rest, separator)
			if end < 0 {
				end = len(rest)
			}
			d.cells, rest = append(d.cells, cell{text: rest[:end]}), rest[end:]
		}
		if len(rest) == 0 {
			return nil
		}
	}
	return fmt.Errorf("it has more than %d fields", mostColumns)
}

// content undoes a cell's escapes. The result is valid until the next call.
func (d *decoder) content(c cell) []byte {
	if c.quoted && bytes.IndexByte(c.text, '"') >= 0 {
		return bytes.ReplaceAll(c.text, []byte(`""`), []byte(`"`))
	}
	if d.format != tsv || bytes.IndexByte(c.text, '\\') < 0 {
		return c.text
	}
	d.scratch = d.scratch[:0]
	for i := 0; i < len(c.text); i++ {
		char := c.text[i]
		if char == '\\' && i+1 < len(c.text) && tsvUnescapes[c.text[i+1]] != 0 {
			i++
			char = tsvUnescapes[c.text[i]]
		}
		d.scratch = append(d.scratch, char)
	}
	return d.scratch
}

func (d *decoder) appendCell(out *tuple.Builder, field int, c cell) error {
	if d.null != nil && !c.quoted && bytes.Equal(c.text, d.null) {
		out.Null()
		return nil
	}
	if err := d.types[field].append(out, d.content(c)); err != nil {
		return fmt.Errorf("field %q %w", d.fields[field], err)
	}
	return nil
}

func (d *decoder) appendJSON(out *tuple.Builder, record []byte) (err error) {
	if d.scratch, err = tuple.AppendFromJSON(d.scratch[:0], record); err != nil {
		if opening := string(bytes.TrimSpace(record)); opening == "{" || opening == "[" {
			return errors.New("JSON Lines has each value on one line; jq prints that with -c")
		} else if !utf8.Valid(record) {
			return errors.New("it is not valid UTF-8")
		}
		return err
	}
	if err := d.pick(d.scratch); err != nil {
		return err
	}
	for field, v := range d.values {
		if v == nil {
			out.Null()
		} else if err := v.Check(); err != nil {
			return fmt.Errorf("field %q: %w", d.fields[field], err)
		} else {
			out.Value(v)
		}
	}
	return nil
}

// pick finds the fields in a JSON value: by name in an object, and otherwise by place.
func (d *decoder) pick(v tuple.Value) error {
	clear(d.values)
	switch {
	case v.Kind() == tuple.Map:
		items, n := v.Items()
		found := false
		for range n {
			key, value := items.Next().Content(), items.Next()
			for field, name := range d.fields {
				if name == string(key) {
					d.values[field], found = value, true
					break
				}
			}
		}
		if !found {
			return fmt.Errorf(`it has none of the keys %s; name its keys in "outputs"`, strings.Join(d.fields, ", "))
		}
		return nil
	case len(d.fields) == 1:
		d.values[0] = v
		return nil
	case v.Kind() == tuple.List:
		if items, n := v.Items(); n == len(d.fields) {
			for field := range n {
				d.values[field] = items.Next()
			}
			return nil
		}
	}
	return fmt.Errorf("it must be an object, or a list of %d values, to give %s", len(d.fields), strings.Join(d.fields, ", "))
}

// unreadable completes "the program …".
func unreadable(record []byte, cause error) error {
	shown := tuple.Value(tuple.AppendText(nil, record[:min(len(record), shownBytes)]))
	return fmt.Errorf("printed %s, which cannot be read: %w", shown, cause)
}
