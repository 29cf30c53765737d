// Package inspect prints what a store holds, whether or not a host is running on it.
package inspect

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/topohost/topohost/host/cell"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
)

// A Query asks for the rows of a table or, if it names none, for the dead letters.
type Query cell.Query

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
		err = st.Scan(q.Table, q.Prefix, func(row []byte, cells []cell.Cell) (bool, error) {
			_, err := out.Write(cell.AppendRow(out.AvailableBuffer(), row, cells, q.Types))
			written++
			return written != q.Limit, err
		})
	}
	return errors.Join(err, out.Flush())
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
