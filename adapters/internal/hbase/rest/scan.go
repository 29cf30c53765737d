package rest

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"time"

	"github.com/topohost/topohost/adapters/internal/hbase"
)

// cellsPerPage counts cells and not rows, so a row can go on in the next page.
const cellsPerPage = 1000

type scanner struct {
	Start       []byte   `json:"startRow,omitempty"`
	End         []byte   `json:"endRow,omitempty"`
	Columns     [][]byte `json:"column,omitempty"`
	Batch       int      `json:"batch"`
	MaxVersions int      `json:"maxVersions"`
}

func (g *gateway) Scan(ctx context.Context, table string, prefix []byte, visit func(hbase.Row) (bool, error)) error {
	sawNothing := true
	err := g.scan(ctx, table, scanner{Start: prefix, End: hbase.AfterPrefix(prefix)}, func(r row) (bool, error) {
		sawNothing = false
		return visit(hbase.Row{Key: r.Key, Cells: r.cells()})
	})
	if err == nil && sawNothing {
		return g.checkReadable(ctx, table, nil)
	}
	return err
}

// scanRow reads one row by a request that has its key and columns in the body.
func (g *gateway) scanRow(ctx context.Context, table string, key []byte, columns []hbase.Column) (rows []row, err error) {
	const maxKeySize = 1<<15 - 1
	s := scanner{Start: key, End: append(slices.Clone(key), 0)}
	if len(key) == maxKeySize { // HBase would refuse a longer end.
		s.End = hbase.AfterPrefix(key)
	}
	for _, column := range columns {
		s.Columns = append(s.Columns, []byte(columnName(column)))
	}
	err = g.scan(ctx, table, s, func(r row) (bool, error) {
		rows = []row{r}
		return false, nil
	})
	return rows, err
}

func (g *gateway) scan(ctx context.Context, table string, s scanner, visit func(row) (bool, error)) error {
	s.Batch, s.MaxVersions = cellsPerPage, 1
	r, err := g.call(ctx, http.MethodPost, tablePath(table)+"/scanner", s)
	if err != nil {
		return err
	} else if r.status != http.StatusCreated {
		return r.failure()
	}
	// The rest of Location is the gateway's own idea of its address, which is wrong behind a proxy.
	pages := tablePath(table) + "/scanner/" + url.PathEscape(path.Base(r.header.Get("Location")))
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_, _ = g.call(ctx, http.MethodDelete, pages, nil) // A scanner left behind costs the gateway only memory.
	}()

	var held row
	for cells := cellsPerPage; cells >= cellsPerPage; {
		page, err := g.nextPage(ctx, table, pages)
		if err != nil {
			return err
		}
		cells = 0
		for _, next := range page {
			cells += len(next.Cells)
			if bytes.Equal(next.Key, held.Key) {
				next.Cells = append(held.Cells, next.Cells...)
			} else if held.Key != nil {
				if more, err := visit(held); !more || err != nil {
					return err
				}
			}
			held = next
		}
	}
	if held.Key != nil {
		_, err = visit(held)
	}
	return err
}

func (g *gateway) nextPage(ctx context.Context, table, pages string) ([]row, error) {
	r, err := g.call(ctx, http.MethodGet, pages, nil)
	if err != nil || r.status == http.StatusNoContent {
		return nil, err
	}
	if r.notFound() {
		if err := g.checkExists(ctx, table); err != nil {
			return nil, err
		}
		return nil, errors.New("the REST gateway has lost the scanner: it was restarted, or a balancer chose another gateway")
	}
	var set cellSet
	err = r.decode(&set)
	return set.Rows, err
}
