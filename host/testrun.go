package host

import (
	"context"
	"io"
	"log/slog"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/builtin"
	"github.com/topohost/topohost/host/internal/convert"
	"github.com/topohost/topohost/host/internal/testrun"
	"github.com/topohost/topohost/host/internal/topology"
)

// ServeTest runs one topology for Python's topohost.testing, which sends requests and reads the replies.
// The protocol is private to the two. catalog is as in a File.
func ServeTest(ctx context.Context, catalog component.Catalog, requests io.Reader, replies io.Writer, log *slog.Logger) error {
	return testrun.Serve(ctx, requests, replies, testrun.Host{
		Catalog: builtin.AddTo(catalog), Log: log, Idle: DefaultIdle,
		Open: func(ctx context.Context, path string, set map[string]string) (*topology.Source, error) {
			return convert.Open(ctx, File{Path: path, Set: set}.request())
		},
		Load: func(ctx context.Context, open func() (*topology.Source, error), catalog component.Catalog, stateDir string) (*topology.Topology, error) {
			return load(ctx, open, catalog, true, RunOptions{Once: true, StateDir: stateDir, Log: log})
		},
	})
}
