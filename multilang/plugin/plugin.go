// Package plugin runs a Go component in a process of its own.
//
// A plugin is a program whose main calls Serve. Its component implements the
// interfaces of package component, as a built-in does, so one source can be
// compiled into a host or run beside one. Each task gets a process. What a call
// emits, stores and rejects takes effect when the call returns, or not at all, so a
// process that dies is replaced and nothing is lost or repeated.
package plugin

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/plugin/internal/guest"
	"github.com/topohost/topohost/multilang/plugin/internal/proxy"
)

// Serve runs the component that create defines for the host that started this
// program, and returns when the host has finished with it. Started by anything
// else, the program says what it is and exits.
//
// The host refuses a component that Tracks or Prints, or is an Outbox, a Pipeline, a Flusher or a Settler.
func Serve(create func() component.Definition) { guest.Serve(create) }

// Register adds the runtime "plugin", which is the host's side, to a catalog.
func Register(catalog component.Catalog) {
	catalog.Runtimes["plugin"] = func() component.Definition { return proxy.New() }
}
