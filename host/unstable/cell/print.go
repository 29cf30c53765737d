package cell

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/topohost/topohost/host/tuple"
)

// A Cell is the value of a column, which is named FAMILY:QUALIFIER, in one row.
type Cell struct {
	Column string
	Value  []byte
}

// A Query asks for the rows of a table whose keys start with Prefix.
type Query struct {
	Table  string
	Prefix []byte
	Limit  int             // 0 means all.
	Types  map[string]Type // By column, for showing cells.
}

// AppendRow appends a row as a line of JSON. It sorts cells. One that is not of the type given for its column is shown as bytes are.
func AppendRow(dst, key []byte, cells []Cell, types map[string]Type) []byte {
	slices.SortFunc(cells, func(a, b Cell) int { return cmp.Compare(a.Column, b.Column) })
	dst = append(appendBytes(append(dst, `{"row":`...), key), `,"cells":{`...)
	for i, c := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(appendBytes(dst, []byte(c.Column)), ':')
		content := c.Value
		if t := types[c.Column]; t > Bytes {
			if v, err := t.AppendValue(nil, content); err == nil {
				content, _ = tuple.AppendPlain(nil, v)
			}
		}
		dst = appendBytes(dst, content)
	}
	return append(dst, "}}\n"...)
}

// appendBytes quotes data as text, with each byte that is not UTF-8 as \xNN, the way HBase's shell shows it.
func appendBytes(dst, data []byte) []byte {
	if quoted, err := jsontext.AppendQuote(dst, data); err == nil {
		return quoted
	}
	var text []byte
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			text = fmt.Appendf(text, `\x%02X`, data[0])
		} else {
			text = append(text, data[:size]...)
		}
		data = data[size:]
	}
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}
