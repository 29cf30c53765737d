package sql

import (
	"fmt"

	"github.com/topohost/topohost/host/tuple"
)

// A row is the parameters for one tuple or one key.
type row struct {
	index int
	args  []any
	bytes int
	// earlier has the same key, and takes this row's place if it is refused.
	earlier *row
}

// newRow converts a value for each of the columns.
func (t *table) newRow(h *habits, index int, columns []*column, value func(column int) tuple.Value) (r *row, err error) {
	r = &row{index: index, args: make([]any, len(columns))}
	for i, c := range columns {
		if r.args[i], err = c.argument(h, value(i)); err != nil {
			return nil, err
		}
		const overhead = 16
		switch r.bytes += overhead; arg := r.args[i].(type) {
		case string:
			r.bytes += len(arg)
		case []byte:
			r.bytes += len(arg)
		}
	}
	if r.bytes > t.maxRowBytes {
		return nil, fmt.Errorf("the row has %d bytes, over the limit of %d", r.bytes, t.maxRowBytes)
	}
	return r, nil
}

// sift hands rows to a statement in order, up to most at a time. When that returns a
// refusal it must have had no effect, and is tried on fewer until the row to blame is found.
func (t *table) sift(rows []*row, most int, statement func(some []*row, args []any) error, refuse func(*row, error)) error {
	const statementBytes = 2 << 20
	var args []any
	for size, suspects := most, 0; len(rows) > 0; {
		n, room := 0, min(statementBytes, t.maxRowBytes)
		for args = args[:0]; n < min(size, len(rows)) && (n == 0 || rows[n].bytes <= room); n++ {
			args, room = append(args, rows[n].args...), room-rows[n].bytes
		}
		switch err := statement(rows[:n], args); {
		case err == nil:
			if rows, suspects = rows[n:], suspects-n; suspects <= 0 {
				size = min(2*size, most)
			}
		case !is[refusal](err):
			return err
		case n > 1:
			size, suspects = n/2, n
		default:
			refuse(rows[0], err)
			if rows[0], suspects = rows[0].earlier, 0; rows[0] == nil {
				rows = rows[1:]
			}
		}
	}
	return nil
}
