package rest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/topohost/topohost/adapters/internal/hbase"
)

// tablePath always has the namespace, so that a table called "version" or "namespaces" is not taken for those pages.
func tablePath(table string) string {
	if !strings.Contains(table, ":") {
		table = "default:" + table
	}
	return "/" + url.PathEscape(table)
}

type schema struct {
	Name     string   `json:"name"`
	Families []family `json:"ColumnSchema"`
}

type family struct {
	Name string `json:"name"`
}

func (g *gateway) Probe(ctx context.Context, table string, families []string, write bool) error {
	var columns []hbase.Column
	for _, name := range families {
		columns = append(columns, hbase.Column{Family: name, Whole: true})
	}
	if !write {
		return g.checkReadable(ctx, table, columns)
	}
	if err := g.checkSchema(ctx, table, columns); err != nil {
		return err
	}
	for _, name := range families {
		// This is a put on the condition that a row which does not exist has a value.
		never := cell{Column: []byte(name + ":probe"), Value: []byte("probe")}
		r, err := g.call(ctx, http.MethodPut, tablePath(table)+"/rows?check=put", cellSet{[]row{{[]byte(rand.Text()), []cell{never, never}}}})
		if err != nil {
			return err
		} else if r.status != http.StatusNotModified {
			return r.failure()
		}
	}
	return nil
}

// checkReadable finds the faults that the gateway passes off as an absence of rows.
func (g *gateway) checkReadable(ctx context.Context, table string, columns []hbase.Column) error {
	if err := g.checkSchema(ctx, table, columns); err != nil {
		return err
	}
	// Only a get reveals a denied permission, and only a scanner a disabled table.
	key := []byte(rand.Text())
	if _, err := g.multiget(ctx, table, []string{rowParameter(key, columns)}); err != nil {
		return err
	}
	if _, err := g.scanRow(ctx, table, key, columns); !errors.Is(err, errReadOnly) {
		return err
	}
	return nil
}

func (g *gateway) checkSchema(ctx context.Context, table string, columns []hbase.Column) error {
	r, err := g.call(ctx, http.MethodGet, tablePath(table)+"/schema", nil)
	if err != nil {
		return err
	} else if r.status == http.StatusForbidden { // HBase may show a schema only to those who can change it.
		return g.checkExists(ctx, table)
	}
	var found schema
	if err := r.decode(&found); err != nil {
		return err
	} else if len(found.Families) == 0 {
		return r.failure()
	}
	var names []string
	for _, f := range found.Families {
		names = append(names, f.Name)
	}
	for _, column := range columns {
		if !slices.Contains(names, column.Family) {
			return hbase.NoFamily(column.Family, names)
		}
	}
	return nil
}

func (g *gateway) checkExists(ctx context.Context, table string) error {
	r, err := g.call(ctx, http.MethodGet, tablePath(table)+"/exists", nil)
	if err == nil && r.status != http.StatusOK {
		return r.failure()
	}
	return err
}

// creating keeps tasks from posting one schema twice: the gateway would disable the table to alter it.
var creating sync.Mutex

func (g *gateway) Create(ctx context.Context, table string, families []string) error {
	creating.Lock()
	defer creating.Unlock()
	if err := g.checkExists(ctx, table); !errors.Is(err, hbase.ErrNoTable) {
		return err
	}
	wanted := schema{Name: table}
	for _, name := range families {
		wanted.Families = append(wanted.Families, family{name})
	}
	r, err := g.call(ctx, http.MethodPost, tablePath(table)+"/schema", wanted)
	if err == nil && strings.Contains(string(r.body), "NamespaceNotFoundException") {
		namespace, _, _ := strings.Cut(table, ":")
		r, err = g.call(ctx, http.MethodPost, "/namespaces/"+url.PathEscape(namespace), struct{}{})
		if err == nil && (r.status == http.StatusCreated || r.is(http.StatusForbidden, "already exists")) {
			r, err = g.call(ctx, http.MethodPost, tablePath(table)+"/schema", wanted)
		}
	}
	if err == nil && r.status/100 != 2 && r.status != http.StatusNotModified {
		return r.failure()
	}
	return err
}
