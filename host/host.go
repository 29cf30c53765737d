// Package host loads, checks and runs topologies, and reads what they have stored.
package host

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/builtin"
	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/convert"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/shell"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/api"
	"github.com/topohost/topohost/host/unstable/listen"
)

// DefaultFile is the topology file that commands look for.
const DefaultFile = "topology.json"

// ErrStateInUse says that another host is running with the same state folder.
var ErrStateInUse = statedir.ErrInUse

// IsMistake reports whether err comes from what was asked for, such as a wrong topology, and not from a failure.
func IsMistake(err error) bool {
	return errors.As(err, new(*topology.Error)) || errors.As(err, new(*engine.ShapeError)) || errors.As(err, new(*inspect.Mistake)) ||
		errors.As(err, new(*store.NoTableError)) || errors.As(err, new(*store.NoComponentError)) ||
		errors.As(err, new(*store.FormatError)) || errors.As(err, new(*listen.Mistake)) ||
		errors.As(err, new(*policy.Error)) || errors.As(err, new(*cluster.Refusal)) || errors.Is(err, statedir.ErrNoState)
}

// A File is a topology file and the values of its variables. Path may also be a Flux file or a streamparse project.
type File struct {
	Path  string
	Set   map[string]string
	Storm StormOptions
	// Catalog adds to the built-ins that need nothing outside the host.
	Catalog component.Catalog
	// Clustered checks the topology for a cluster, and cuts it. RunOptions.Cluster implies it.
	Clustered bool
}

// A Summary is what checking a topology found out.
type Summary struct {
	Name       string
	Guarantees []string // A sentence for each spout.
	Warnings   []string
	// PrintsRecords says that a component writes to standard output.
	PrintsRecords bool
	Graph         api.Graph
}

// Validate checks the topology and processes nothing. It starts each subprocess to ask what it takes and emits.
func (f File) Validate(ctx context.Context) (Summary, error) {
	t, err := f.load(ctx, false, RunOptions{Once: true})
	if err != nil {
		return Summary{}, err
	}
	t.Close()
	return summarize(t), nil
}

// StateDir returns the folder where the topology keeps its state by default.
func (f File) StateDir() (string, error) {
	source, err := convert.Identify(f.request())
	if err != nil {
		return "", err
	}
	name, dir, err := topology.Identify(source)
	return defaultStateDir(name, dir), err
}

// StateFlags returns what a command needs to find the topology's state, each flag after a space and
// quoted for a shell. stateDir is empty for the default.
func (f File) StateFlags(stateDir string) string {
	if stateDir == "" {
		actual, _ := f.StateDir()
		// Variables and flags may give the name.
		if plain, _ := (File{Path: f.Path}).StateDir(); plain != actual {
			stateDir = actual
		}
	}
	switch {
	case stateDir != "":
		return " --state " + shell.Quote(stateDir)
	case f.Path != DefaultFile:
		return " -f " + shell.Quote(f.Path)
	}
	return ""
}

func defaultStateDir(name, dir string) string { return filepath.Join(dir, ".topohost", name) }

func (f File) load(ctx context.Context, toRun bool, o RunOptions) (*topology.Topology, error) {
	o.clustered = f.Clustered || o.Cluster != nil
	return load(ctx, func() (*topology.Source, error) { return convert.Open(ctx, f.request()) }, builtin.AddTo(f.Catalog), toRun, o)
}

func load(ctx context.Context, open func() (*topology.Source, error), catalog component.Catalog, toRun bool, o RunOptions) (*topology.Topology, error) {
	var plans []*component.Plan
	options := topology.Options{Catalog: catalog, ToRun: toRun, Clustered: o.clustered, Named: map[string]bool{}, Start: func(plan *component.Plan) component.Start {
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

func summarize(t *topology.Topology) Summary {
	summary := Summary{Name: t.Name, Warnings: t.Warnings, Graph: graphOf(t)}
	for _, guarantee := range t.Guarantees {
		summary.Guarantees = append(summary.Guarantees, guarantee.String())
	}
	for _, n := range t.Nodes {
		summary.PrintsRecords = summary.PrintsRecords || n.Prints
	}
	return summary
}
