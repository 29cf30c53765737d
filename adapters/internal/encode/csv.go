package encode

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/csvcell"
)

const byteOrderMark = "\ufeff"

// Header returns what a file of text starts with.
func (f *Format) Header() []byte {
	if f.Kind != CSV {
		return nil
	}
	names := make([]tuple.Value, len(f.Columns))
	for i, name := range f.Columns {
		names[i] = tuple.AppendText(nil, name)
	}
	var header []byte
	if f.BOM {
		header = []byte(byteOrderMark)
	}
	header, _ = NewEncoder(*f).AppendRow(header, names) // Any text can be written.
	return header
}

func (e *Encoder) appendCSV(dst []byte, row []tuple.Value) (_ []byte, err error) {
	start := len(dst)
	var small [32]byte
	for i, v := range row {
		if i > 0 {
			dst = append(dst, e.Separator)
		}
		var cell []byte
		switch v.Kind() {
		case tuple.Text:
			cell = v.Content()
		case tuple.Bytes:
			return nil, e.inField(i, errors.New("CSV cannot carry bytes"))
		default:
			if cell, err = tuple.AppendPlain(small[:0], v); err != nil {
				return nil, e.inField(i, err)
			}
		}
		if e.Guard && v.Kind() == tuple.Text && isFormula(cell) {
			cell = append(append(small[:0], '\''), cell...)
		}
		dst = csvcell.Append(dst, cell, e.Separator)
	}
	if len(dst) == start { // Readers skip a blank line.
		dst = csvcell.AppendQuoted(dst, nil)
	}
	return dst, nil
}

// A spreadsheet reads these as numbers, with the separators of its own language, and none can be a formula.
var negativeNumber = regexp.MustCompile(`^-(\d[\d.,]*|\.\d+)([eE][-+]?\d+)?%?$`)

func isFormula(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	switch text[0] {
	case '=', '+', '@', '\t', '\r':
		return true
	case '-':
		return !negativeNumber.Match(text)
	}
	return false
}

// A Mismatch says why rows cannot be added to a file. It completes "the file …".
type Mismatch string

func (m Mismatch) Error() string { return string(m) }

// CheckHeader returns a Mismatch unless a file that starts with start has f's columns.
func (f *Format) CheckHeader(start []byte) error {
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(start, []byte(byteOrderMark))))
	reader.Comma, reader.LazyQuotes = rune(f.Separator), true
	names, err := reader.Read()
	if err != nil && !errors.Is(err, io.EOF) {
		return Mismatch("is not CSV: " + err.Error())
	}
	if slices.EqualFunc(names, f.Columns, func(name, column string) bool { return name == column || name == "'"+column }) {
		return nil
	}
	return f.otherColumns(names)
}

func (f *Format) otherColumns(names []string) Mismatch {
	list := func(names []string) string {
		const most = 500
		text := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%q", names), "[]"), `" "`, `", "`)
		if len(text) > most {
			return strings.ToValidUTF8(text[:most], "") + "…"
		} else if text == "" {
			return "none"
		}
		return text
	}
	return Mismatch(fmt.Sprintf("has the columns %s, but these rows have %s", list(names), list(f.Columns)))
}
