// Package collect has the built-ins that take pushed events, and the sink that pushes them on.
package collect

import "github.com/topohost/topohost/host/component"

// Register adds the package's built-ins to a catalog.
func Register(component.Catalog) {}
