package table

import (
	"slices"
	"sync"
)

// writers holds each *definition with a remote store, from its plan until it is closed,
// because a table is made only once and must then have the families of all its bolts.
var writers sync.Map

// familiesToCreate returns nil unless a bolt that writes the table has "create".
func (d *definition) familiesToCreate() []string {
	var columns []column
	create := false
	for key := range writers.Range {
		if other := key.(*definition); other.url.Text == d.url.Text && other.table() == d.table() {
			columns, create = slices.Concat(columns, other.columns, other.counters), create || other.create
		}
	}
	if !create {
		return nil
	}
	return familiesOf(columns)
}

// Close implements io.Closer.
func (d *definition) Close() error {
	writers.Delete(d)
	return d.target.Close()
}
