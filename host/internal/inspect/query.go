// Package inspect prints what a store holds, whether or not a host is running on it.
package inspect

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
)

// A Query asks for the rows of a table or, if it names none, for the dead letters.
type Query struct {
	Table  string
	Prefix []byte
	Limit  int // 0 means all.
}

// answer writes one JSON object a line.
func (q Query) answer(st *store.Store, to io.Writer) (err error) {
	out := bufio.NewWriterSize(to, 64<<10)
	if q.Table == "" {
		err = st.Letters(func(letter store.Letter) error {
			_, err := out.Write(appendLetter(out.AvailableBuffer(), letter))
			return err
		})
	} else {
		written := 0
		err = st.Scan(q.Table, q.Prefix, func(row []byte, cells []store.Cell) (bool, error) {
			_, err := out.Write(appendRow(out.AvailableBuffer(), row, cells))
			written++
			return written != q.Limit, err
		})
	}
	return errors.Join(err, out.Flush())
}

func appendRow(dst, row []byte, cells []store.Cell) []byte {
	dst = append(appendBytes(append(dst, `{"row":`...), row), `,"cells":{`...)
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendBytes(append(appendText(dst, cell.Column), ':'), cell.Value)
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
	return appendText(dst, string(text))
}

func appendText(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // What is not UTF-8 is replaced.
	return dst
}

func appendLetter(dst []byte, letter store.Letter) []byte {
	member := func(key, text string) {
		if text != "" {
			dst = appendText(append(dst, `,"`+key+`":`...), text)
		}
	}
	dst = appendText(append(dst, `{"component":`...), letter.Component)
	member("error", letter.Cause)
	if letter.Spout != "" {
		dst = appendText(append(dst, `,"origin":{"spout":`...), letter.Spout)
		member("file", letter.File)
		dst = append(strconv.AppendInt(append(dst, `,"line":`...), letter.Line, 10), '}')
	}
	dst = append(dst, `,"tuple":{`...)
	for i, field := range letter.Fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, _ = tuple.AppendJSON(append(appendText(dst, field), ':'), letter.Values[i], tuple.Display)
	}
	dst = append(dst, '}')
	member("from", letter.From)
	member("stream", letter.Stream)
	member("time", letter.Time.UTC().Format(time.RFC3339))
	member("detail", letter.Detail)
	return append(dst, "}\n"...)
}
