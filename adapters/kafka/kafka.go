// Package kafka has the built-ins that read and write Kafka.
package kafka

import "github.com/topohost/topohost/host/component"

// Register adds the package's built-ins to a catalog.
func Register(component.Catalog) {}
