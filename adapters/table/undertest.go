package table

import "github.com/topohost/topohost/host/unstable/cell"

// CellTypes returns the table and the types of its columns, so that a test can give and get cells as values.
func (d *definition) CellTypes() (string, map[string]cell.Type) {
	return d.table(), typesOf(d.columns, d.counters)
}

// CellTypes is as for a table bolt.
func (l *lookupDefinition) CellTypes() (string, map[string]cell.Type) {
	return l.table(), typesOf(l.columns)
}

func typesOf(lists ...[]column) map[string]cell.Type {
	types := map[string]cell.Type{}
	for _, columns := range lists {
		for _, c := range columns {
			types[c.name()] = c.kind
		}
	}
	return types
}
