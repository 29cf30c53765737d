// Package csvcell quotes the cells of CSV as RFC 4180 does. encoding/csv would need a string for each.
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
