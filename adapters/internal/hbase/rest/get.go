package rest

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/topohost/topohost/adapters/internal/hbase"
)

// maxQuery leaves room for a ticket in the 8 KiB that servers often allow for a request's head.
const maxQuery = 3000

func (g *gateway) Get(ctx context.Context, table string, keys [][]byte, columns []hbase.Column) ([][]hbase.Cell, error) {
	var mu sync.Mutex
	found := map[string][]hbase.Cell{}
	sawNothing := false
	all, fetching := errgroup.WithContext(ctx)
	all.SetLimit(parallelRequests)
	fetch := func(read func() ([]row, error)) {
		all.Go(func() error {
			rows, err := read()
			mu.Lock()
			defer mu.Unlock()
			sawNothing = sawNothing || len(rows) == 0
			for _, r := range rows {
				found[string(r.Key)] = r.cells()
			}
			return err
		})
	}
	queries, awkward := plan(keys, columns)
	for _, query := range queries {
		fetch(func() ([]row, error) { return g.multiget(fetching, table, query) })
	}
	for _, key := range awkward {
		fetch(func() ([]row, error) { return g.scanRow(fetching, table, key, columns) })
	}
	err := all.Wait()
	if err == nil && sawNothing {
		err = g.checkReadable(ctx, table, columns)
	}
	if err != nil {
		return nil, err
	}
	cells := make([][]hbase.Cell, len(keys))
	for i, key := range keys {
		cells[i] = found[string(key)]
	}
	return cells, nil
}

// plan groups keys into multigets. It sets aside those that a multiget cannot name: the gateway
// decodes a key as UTF-8, and takes a final * for a wildcard however it is escaped.
func plan(keys [][]byte, columns []hbase.Column) (queries [][]string, awkward [][]byte) {
	textColumns := !slices.ContainsFunc(columns, func(c hbase.Column) bool { return !utf8.ValidString(c.Qualifier) })
	size, seen := maxQuery, map[string]bool{}
	for _, key := range keys {
		if len(key) == 0 || seen[string(key)] {
			continue
		}
		seen[string(key)] = true
		parameter := rowParameter(key, columns)
		if !textColumns || !utf8.Valid(key) || bytes.HasSuffix(key, []byte("*")) || len(parameter) > maxQuery {
			awkward = append(awkward, key)
			continue
		}
		if size += len(parameter) + 1; size > maxQuery {
			queries, size = append(queries, nil), len(parameter)
		}
		queries[len(queries)-1] = append(queries[len(queries)-1], parameter)
	}
	return queries, awkward
}

// rowParameter escapes twice, because the gateway decodes the query, splits KEY/COLUMN,COLUMN and decodes each part.
func rowParameter(key []byte, columns []hbase.Column) string {
	spec, separator := url.QueryEscape(string(key)), "/"
	for _, column := range columns {
		spec, separator = spec+separator+url.QueryEscape(columnName(column)), ","
	}
	return "row=" + url.QueryEscape(spec)
}

func columnName(c hbase.Column) string {
	if c.Whole {
		return c.Family
	}
	return c.Family + ":" + c.Qualifier
}

func (g *gateway) multiget(ctx context.Context, table string, parameters []string) ([]row, error) {
	r, err := g.call(ctx, http.MethodGet, tablePath(table)+"/multiget?"+strings.Join(parameters, "&"), nil)
	if err != nil || r.notFound() {
		return nil, err
	}
	var set cellSet
	err = r.decode(&set)
	return set.Rows, err
}

func (r row) cells() []hbase.Cell {
	cells := make([]hbase.Cell, len(r.Cells))
	for i, c := range r.Cells {
		family, qualifier, _ := strings.Cut(string(c.Column), ":")
		cells[i] = hbase.Cell{Column: &hbase.Column{Family: family, Qualifier: qualifier}, Value: c.Value}
		if c.Timestamp != nil {
			cells[i].Timestamp = *c.Timestamp
		}
	}
	return cells
}
