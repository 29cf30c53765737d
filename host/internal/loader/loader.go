// Package loader reads a topology in any of its formats, and checks it for the run that is to follow.
package loader

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/builtin"
	"github.com/topohost/topohost/host/internal/convert"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/topology"
)

// Options say what a topology is loaded for.
type Options struct {
	Catalog   component.Catalog
	ToRun     bool // Its tasks will be opened.
	Clustered bool

	// The rest are those of host.RunOptions.

	StateDir    string
	Once, Fresh bool
	Deadline    time.Time
	Log         *slog.Logger
}

// DefaultStateDir returns where a topology keeps its state, if its file is in dir and no other folder is given.
func DefaultStateDir(name, dir string) string { return filepath.Join(dir, ".topohost", name) }

// File loads what r names, with the host's own built-ins added to the catalog.
func File(ctx context.Context, r convert.Request, o Options) (*topology.Topology, error) {
	o.Catalog = builtin.AddTo(o.Catalog)
	return Load(ctx, func() (*topology.Source, error) { return convert.Open(ctx, r) }, o)
}

// Load loads what open returns. It opens it again for as long as that lets a spout spell its fields as the bolts do.
func Load(ctx context.Context, open func() (*topology.Source, error), o Options) (*topology.Topology, error) {
	var plans []*component.Plan
	options := topology.Options{Catalog: o.Catalog, ToRun: o.ToRun, Clustered: o.Clustered, Named: map[string]bool{}, Start: func(plan *component.Plan) component.Start {
		plans = append(plans, plan)
		return o.start(plan)
	}}
	for {
		namedBefore := len(options.Named)
		plans = nil
		source, err := open()
		if err != nil {
			return nil, err
		}
		t, err := topology.Load(ctx, source, options)
		// A bolt that binds at last can reveal more names, in the bolts after it.
		if len(options.Named) == namedBefore || !slices.ContainsFunc(plans, func(p *component.Plan) bool { return p.Respells != nil && p.Respells() }) {
			return t, err
		} else if err == nil {
			t.Close()
		}
	}
}

func (o Options) start(plan *component.Plan) component.Start {
	start := component.Start{Fresh: o.Fresh, Log: cmp.Or(o.Log, slog.Default())}
	dir := statedir.Dir(cmp.Or(o.StateDir, DefaultStateDir(plan.Topology, plan.Dir)))
	start.Folder, _ = engine.FolderOf(dir.Files(), plan.Name) // Opening the state reports a path that is no good.
	if !o.Once {
		start.Waits = func() bool { return o.Deadline.IsZero() || time.Now().Before(o.Deadline) }
	}
	return start
}
