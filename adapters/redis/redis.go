// Package redis has the built-ins that read and write Redis, on one server or in a cluster.
//
// Writes are stored in the checkpoint and made afterwards, by a script that notes in Redis how far
// it has got. The spout keeps its positions in the checkpoint. So both are exactly-once.
package redis

import "github.com/topohost/topohost/host/component"

// Register adds the package's built-ins to a catalog.
func Register(catalog component.Catalog) {
	catalog.Sinks["redis"] = func() component.Definition { return new(store) }
	catalog.Builtins["redis"] = func() component.Definition { return new(streams) }
	catalog.Builtins["redis-lookup"] = func() component.Definition { return new(lookupDefinition) }
	catalog.Builtins["redis-filter"] = func() component.Definition { return new(filter) }
}
