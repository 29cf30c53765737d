// Package csvcell has the quoting of RFC 4180, one cell at a time. encoding/csv would need a string for each.
package csvcell

import "bytes"

// Append appends a cell, in quotes only if it needs them.
func Append(dst, cell []byte, separator byte) []byte {
	for _, c := range cell {
		if c == separator || c <= '"' && (c == '"' || c == '\n' || c == '\r') {
			return AppendQuoted(dst, cell)
		}
	}
	return append(dst, cell...)
}

// AppendQuoted is for a cell that would otherwise be taken for something else, such as a blank line.
func AppendQuoted(dst, cell []byte) []byte {
	dst = append(dst, '"')
	for i := bytes.IndexByte(cell, '"'); i >= 0; i = bytes.IndexByte(cell, '"') {
		dst, cell = append(append(dst, cell[:i+1]...), '"'), cell[i+1:]
	}
	return append(append(dst, cell...), '"')
}

// ClosingQuote takes what follows an opening quote. It returns where the first quote that is not doubled is, or -1,
// and whether there are doubled ones before it.
func ClosingQuote(text []byte) (at int, escapes bool) {
	for {
		i := bytes.IndexByte(text[at:], '"')
		if i < 0 {
			return -1, escapes
		}
		if at += i; at+1 == len(text) || text[at+1] != '"' {
			return at, escapes
		}
		at, escapes = at+2, true
	}
}
