// Package inspect prints what a store holds, whether or not a host is running on it.
package inspect

import (
	"bufio"
	"errors"
	"io"

	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/unstable/cell"
)

// A Query asks for rows of a table, for state, for one stored thing, or else for the dead letters.
type Query struct {
	Rows   *cell.Query
	State  *StateQuery
	Letter *LetterQuery
	Value  *ValueQuery
	// Component chooses among the dead letters, unless it is empty.
	Component string
}

// A Mistake is a query for something that is not there.
type Mistake struct{ Message string }

func (m *Mistake) Error() string { return m.Message }

// answer writes one JSON object a line, or the one stored thing.
func (q Query) answer(st *store.Store, to io.Writer) (err error) {
	out := bufio.NewWriterSize(to, 64<<10)
	switch {
	case q.Rows != nil:
		written := 0
		err = st.Scan(q.Rows.Table, q.Rows.Prefix, func(row []byte, cells []cell.Cell) (bool, error) {
			_, err := out.Write(cell.AppendRow(out.AvailableBuffer(), row, cells, q.Rows.Types))
			written++
			return written != q.Rows.Limit, err
		})
	case q.State != nil:
		err = q.State.answer(st, out)
	case q.Letter != nil:
		err = q.Letter.answer(st, out)
	case q.Value != nil:
		err = q.Value.answer(st, out)
	default:
		err = printLetters(st, q.Component, out)
	}
	if errors.As(err, new(*store.NoTableError)) || errors.As(err, new(*store.NoComponentError)) {
		return &Mistake{err.Error()}
	}
	return errors.Join(err, out.Flush())
}

func printLetters(st *store.Store, component string, out *bufio.Writer) error {
	found := false
	err := st.Letters(0, func(_ uint64, letter store.Letter) (more bool, err error) {
		if letter.IsOf(component) {
			found = true
			_, err = out.Write(appendLetter(out.AvailableBuffer(), letter))
		}
		return true, err
	})
	if err != nil || found {
		return err
	}
	return st.CheckKnown(component)
}
