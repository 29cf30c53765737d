package rest

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/topohost/topohost/adapters/internal/hbase"
)

// A cellSet is the gateway's JSON for rows, in which all bytes are base64.
type cellSet struct {
	Rows []row `json:"Row"`
}

type row struct {
	Key   []byte `json:"key"`
	Cells []cell `json:"Cell"`
}

type cell struct {
	Column    []byte `json:"column"`
	Timestamp *int64 `json:"timestamp,omitempty"`
	Value     []byte `json:"$"`
}

// putSize is roughly how many bytes go in one request, which the gateway holds in memory several times over.
const putSize = 1 << 20

func (g *gateway) Put(ctx context.Context, table string, rows []hbase.Row, durability hbase.Durability) error {
	if durability != hbase.TableDefault {
		return hbase.Refused("the REST gateway cannot set the durability of a write; leave it out, and set DURABILITY on the table")
	}
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(parallelRequests)
	for len(rows) > 0 {
		var set cellSet
		set, rows = nextCellSet(rows)
		all.Go(func() error {
			// The path needs a row, which the keys in the body override.
			r, err := g.call(ctx, http.MethodPut, tablePath(table)+"/rows", set)
			if err == nil && r.status != http.StatusOK {
				return r.failure()
			}
			return err
		})
	}
	return all.Wait()
}

func nextCellSet(rows []hbase.Row) (set cellSet, rest []hbase.Row) {
	for size := 0; len(rows) > 0 && size < putSize; rows = rows[1:] {
		next := row{Key: rows[0].Key}
		for _, c := range rows[0].Cells {
			added := cell{Column: []byte(c.Column.Family + ":" + c.Column.Qualifier), Value: c.Value}
			if c.Value == nil {
				added.Value = []byte{} // JSON's null is not an empty value.
			}
			if rows[0].Timestamp != hbase.Now {
				added.Timestamp = &rows[0].Timestamp
			}
			next.Cells = append(next.Cells, added)
			size += len(next.Key) + len(added.Column) + len(added.Value) + 32
		}
		set.Rows = append(set.Rows, next)
	}
	return set, rows
}
