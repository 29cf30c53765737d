// Package sql has the built-ins that write and read tables of PostgreSQL, MySQL and SQLite.
//
// Tuples are stored in the checkpoint and written afterwards. Each delivery is one transaction, which also
// notes the delivery in a table of our own, so one that is repeated writes nothing. Names are always
// quoted and values are always parameters. What differs between the databases is in a dialect.
package sql

import "github.com/topohost/topohost/host/component"

// Register adds the package's built-ins to a catalog.
func Register(catalog component.Catalog) {
	creators := new(creators)
	catalog.Builtins["sql"] = func() component.Definition { return &writer{creators: creators} }
	catalog.Builtins["sql-lookup"] = func() component.Definition { return &reader{creators: creators} }
}
