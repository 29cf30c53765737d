// Package encode turns rows into the bytes of a file: plain lines, JSON Lines, CSV or Parquet.
// Where the bytes go, and when, is left to package sink.
package encode

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/topohost/topohost/host/tuple"
)

// Kind is a family of formats.
type Kind string

// The kinds of Format. TSV is CSV with another separator.
const (
	Lines   Kind = "lines"
	JSONL   Kind = "jsonl"
	CSV     Kind = "csv"
	Parquet Kind = "parquet"
)

// A Format says how rows are written.
type Format struct {
	Kind    Kind
	Columns []string

	// These are for CSV.
	Separator byte
	Guard     bool // Keep a spreadsheet from running text as a formula.
	BOM       bool

	Types []Type // For Parquet: one for each column.
}

// Rows calls visit with each row, which is valid until it returns. It gives the same rows each time.
type Rows func(visit func(row []tuple.Value) error) error

// An Encoder writes the rows of one Format. It is for one goroutine.
type Encoder struct {
	Format
	keys    [][]byte // What goes before each value in JSON.
	scratch []byte
}

// NewEncoder returns an Encoder of f.
func NewEncoder(f Format) *Encoder {
	e := &Encoder{Format: f}
	var start []byte
	for _, name := range f.Columns {
		key, _ := tuple.AppendJSON(start, tuple.AppendText(nil, name), tuple.Display)
		e.keys, start = append(e.keys, append(key, ':')), []byte{','}
	}
	return e
}

// AppendRow appends a row and its newline, in any format but Parquet.
func (e *Encoder) AppendRow(dst []byte, row []tuple.Value) (_ []byte, err error) {
	switch {
	case e.Kind == CSV:
		dst, err = e.appendCSV(dst, row)
	case e.Kind == Lines && len(row) == 1:
		dst, err = tuple.AppendPlain(dst, row[0])
	default:
		dst, err = e.appendObject(dst, row)
	}
	return append(dst, '\n'), err
}

func (e *Encoder) appendObject(dst []byte, row []tuple.Value) (_ []byte, err error) {
	dst = append(dst, '{')
	for i, key := range e.keys {
		if dst, err = tuple.AppendJSON(append(dst, key...), row[i], tuple.Strict); err != nil {
			return nil, e.inField(i, err)
		}
	}
	return append(dst, '}'), nil
}

// Check returns why a row could not be written, if it could not. text is what AppendRow would add, until the next call.
func (e *Encoder) Check(row []tuple.Value) (text []byte, err error) {
	if e.Kind != Parquet {
		e.scratch, err = e.AppendRow(e.scratch[:0], row)
		return e.scratch, err
	}
	for i, v := range row {
		if e.Types[i] != Inferred {
			_, err = e.Types[i].convert(v)
		} else if v.Kind() >= tuple.List {
			e.scratch, err = tuple.AppendPlain(e.scratch[:0], v)
		}
		if err != nil {
			return nil, e.inField(i, err)
		}
	}
	return nil, nil
}

func (f *Format) inField(column int, err error) error {
	return fmt.Errorf("field %q: %w", f.Columns[column], err)
}

// WriteText writes a whole file, in any format but Parquet.
func (f *Format) WriteText(to io.Writer, rows Rows) error {
	e, out := NewEncoder(*f), bufio.NewWriterSize(to, 64<<10)
	_, _ = out.Write(f.Header()) // Flush repeats any error.
	if err := rows(func(row []tuple.Value) error {
		line, err := e.AppendRow(out.AvailableBuffer(), row)
		if err == nil {
			_, err = out.Write(line)
		}
		return err
	}); err != nil {
		return err
	}
	return out.Flush()
}

// Fit returns how many bytes of rows, which AppendRow made, are whole rows within most bytes, and the length of the first.
func (f *Format) Fit(rows []byte, most int64) (fitting, first int) {
	for end, quotes := 0, 0; end < len(rows); {
		line := rows[end : end+bytes.IndexByte(rows[end:], '\n')+1]
		if end += len(line); f.Kind == CSV {
			quotes += bytes.Count(line, []byte{'"'})
		}
		if quotes%2 == 1 { // The newline is within a cell.
			continue
		}
		if first == 0 {
			first = end
		}
		if int64(end) > most {
			break
		} else if int64(len(rows)) <= most {
			return len(rows), first
		}
		fitting = end
	}
	return fitting, first
}
