package script

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/csvcell"
)

var (
	errNull      = errors.New(`it is null, and nothing stands for that; set "null" in "with", to "" or "NA" for example`)
	errLineBreak = errors.New(`a plain line cannot carry a line break; use "format": "tsv", "csv" or "jsonl"`)
)

// An encoder spells tuples for a program to read.
type encoder struct {
	format    format
	null      []byte
	inputs    []component.Input
	positions [][]int // Of the fields to send, by input.
	windows   bool    // Each tuple is a closed window, and has a record for each of its own.

	names  []string
	keys   [][]byte // What goes before each value in JSON.
	header []byte   // What goes before all the records.
}

// name sets the names of the fields that are sent.
func (e *encoder) name(names []string, headed bool) {
	e.names = names
	for i, name := range names {
		text := tuple.AppendText(nil, name)
		key, _ := tuple.AppendJSON(nil, text, tuple.Display)
		e.keys = append(e.keys, append(key, ':'))
		if headed {
			e.header, _ = e.appendCell(e.header, text) // Columns carry any text.
			if e.header = append(e.header, e.format.separator()); i == len(names)-1 {
				e.header[len(e.header)-1] = '\n'
			}
		}
	}
}

// check says why the format cannot carry a tuple, if it cannot.
func (e *encoder) check(in *tuple.Batch, row int) error {
	if e.windows {
		return e.checkWindow(in, row)
	}
	return e.checkTuple(in, row)
}

// checkTuple encodes only the tuples that a glance does not clear.
func (e *encoder) checkTuple(in *tuple.Batch, row int) error {
	for _, field := range e.positions[in.Input] {
		if !e.surelyCarries(in.Value(row, field)) {
			_, err := e.append(nil, in, row)
			return err
		}
	}
	return nil
}

func (e *encoder) surelyCarries(v tuple.Value) bool {
	switch kind := v.Kind(); {
	case kind == tuple.Int || kind == tuple.Bool:
		return true
	case e.format == jsonl:
		return kind == tuple.Null || kind == tuple.Text && utf8.Valid(v.Content())
	case kind == tuple.Text || kind == tuple.Bytes:
		return e.format != lines || !breaksLine(v.Content())
	default:
		return kind == tuple.Float
	}
}

// breaksLine counts a carriage return at the end, which would be read back as part of the line ending.
func breaksLine(text []byte) bool {
	return bytes.IndexByte(text, '\n') >= 0 || len(text) > 0 && text[len(text)-1] == '\r'
}

// appendAll appends the records of tuples that have passed check.
func (e *encoder) appendAll(dst []byte, in *tuple.Batch) []byte {
	for row := range in.Len() {
		dst, _ = e.append(dst, in, row)
	}
	return dst
}

// append appends one tuple's record, or nothing if the format cannot carry it.
func (e *encoder) append(dst []byte, in *tuple.Batch, row int) (_ []byte, err error) {
	start, separator := len(dst), e.format.separator()
	if e.format == jsonl {
		dst, separator = append(dst, '{'), ','
	}
	for i, field := range e.positions[in.Input] {
		if i > 0 {
			dst = append(dst, separator)
		}
		if v := in.Value(row, field); e.format != jsonl {
			dst, err = e.appendCell(dst, v)
		} else {
			dst, err = tuple.AppendJSON(append(dst, e.keys[i]...), v, tuple.Strict)
		}
		if err != nil {
			return dst[:start], fmt.Errorf("field %q cannot be sent: %w", e.inputs[in.Input].Fields[field], err)
		}
	}
	if e.format == jsonl {
		dst = append(dst, '}')
	}
	return append(dst, '\n'), nil
}

func (e *encoder) appendCell(dst []byte, v tuple.Value) (_ []byte, err error) {
	var text []byte
	switch v.Kind() {
	case tuple.Text, tuple.Bytes:
		text = v.Content()
	case tuple.Null:
		if e.null == nil {
			return dst, errNull
		}
		return append(dst, e.null...), nil
	case tuple.List, tuple.Map:
		text, err = tuple.AppendPlain(nil, v)
	default:
		return tuple.AppendPlain(dst, v)
	}
	switch {
	case err != nil:
		return dst, err
	case e.format == tsv:
		return appendEscaped(dst, text), nil
	case e.format == csv && e.looksAbsent(text):
		return csvcell.AppendQuoted(dst, text), nil
	case e.format == csv:
		return csvcell.Append(dst, text, ','), nil
	case e.format == lines && breaksLine(text):
		return dst, errLineBreak
	}
	return append(dst, text...), nil
}

var (
	tsvEscapes   = [256]byte{'\t': 't', '\n': 'n', '\r': 'r', '\\': '\\'}
	tsvUnescapes = [256]byte{'t': '\t', 'n': '\n', 'r': '\r', '\\': '\\'}
)

func appendEscaped(dst, text []byte) []byte {
	start := 0
	for i, c := range text {
		if escape := tsvEscapes[c]; escape != 0 {
			dst, start = append(append(dst, text[start:i]...), '\\', escape), i+1
		}
	}
	return append(dst, text[start:]...)
}

// looksAbsent reports whether bare text would be taken for null, or for a blank line, which CSV readers skip.
func (e *encoder) looksAbsent(text []byte) bool {
	return len(text) == 0 && len(e.names) == 1 || e.null != nil && bytes.Equal(text, e.null)
}
