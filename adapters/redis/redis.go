// Package redis has the built-ins that read and write Redis.
package redis

import "github.com/topohost/topohost/host/component"

// Register adds the package's built-ins to a catalog.
func Register(component.Catalog) {}
