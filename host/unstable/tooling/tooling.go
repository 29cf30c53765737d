// Package tooling is what the topohost command needs of the host, beyond what a program that embeds it does.
package tooling

import (
	"context"
	"io"
	"log/slog"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/builtin"
	"github.com/topohost/topohost/host/internal/convert"
	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/journal"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/testrun"
)

// A StateQuery chooses what State writes.
type StateQuery = inspect.StateQuery

// State writes a component's state, or a list of those that have any, as JSON Lines. A host may be running meanwhile.
func State(ctx context.Context, stateDir string, q StateQuery, to io.Writer) error {
	if statedir.Dir(stateDir).HasHostID() {
		slog.Info("this is one host's share of a cluster's state; the other keys are on the other hosts")
	}
	return inspect.Print(ctx, statedir.Dir(stateDir), inspect.Query{State: &q}, to)
}

// Import converts a Flux file or a streamparse project to the text of a topology
// file, to be saved in the folder dir. It starts none of the components.
//
// With an error it may still return text: a draft in which comments mark what only Java can run.
func Import(ctx context.Context, f host.File, dir string) (text []byte, warnings []string, err error) {
	return convert.Import(ctx, requestFor(f), dir)
}

func requestFor(f host.File) convert.Request {
	return convert.Request{Path: f.Path, Set: f.Set, Flags: convert.Flags(f.Storm)}
}

// ServeTest runs one topology for Python's topohost.testing, which sends requests and reads the replies.
func ServeTest(ctx context.Context, catalog component.Catalog, requests io.Reader, replies io.Writer, log *slog.Logger) error {
	return testrun.Serve(ctx, requests, replies, testrun.Options{Catalog: builtin.AddTo(catalog), Log: log, Idle: host.DefaultIdle})
}

// JSONLog returns a handler that writes one object a line, with the members of an api.LogEntry but for its number.
func JSONLog(to io.Writer) slog.Handler { return journal.JSONHandler(to) }
