// Package collect has the built-ins that take pushed events, and the sink that pushes them on.
//
// Each spout has two halves, with a channel on disk between them. Its source cuts what arrives into events and
// appends them as parcels, whatever the topology is doing. Its task reads the parcels back, decodes the
// events, and keeps its position in the checkpoint. So an event that is in the channel is processed exactly once.
package collect

import "github.com/topohost/topohost/host/component"

const page = "collect.md"

// Register adds the package's built-ins to a catalog.
func Register(catalog component.Catalog) {
	catalog.Builtins["http"] = func() component.Definition { return new(httpSpout) }
	catalog.Builtins["syslog"] = func() component.Definition { return new(syslogSpout) }
	catalog.Builtins["tcp"] = func() component.Definition { return new(tcpSpout) }
	catalog.Builtins["stdin"] = func() component.Definition { return new(stdinSpout) }
	catalog.Sinks["http"] = func() component.Definition { return new(httpSink) }
}
