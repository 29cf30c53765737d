package host

import (
	"context"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/convert"
	"github.com/topohost/topohost/host/internal/loader"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/api"
	"github.com/topohost/topohost/host/unstable/shell"
)

// DefaultFile is the topology file that commands look for.
const DefaultFile = "topology.json"

// A File is a topology file and the values of its variables. Path may also be a Flux file or a streamparse project.
type File struct {
	Path  string
	Set   map[string]string // By name. They come before the environment, and one that nothing uses is a mistake.
	Storm StormOptions
	// Catalog adds to the built-ins that need nothing outside the host.
	Catalog component.Catalog
	// Clustered checks the topology for a cluster, and cuts it. RunOptions.Cluster implies it.
	Clustered bool
}

// StormOptions are what Flux and streamparse take on their own command lines.
type StormOptions struct {
	// For a Flux file.

	Filter    string // A properties file that fills ${key}.
	EnvFilter bool   // Whether the environment fills ${ENV-NAME}.
	Resources string // The folder of the scripts. By default it is searched for.

	// For a streamparse project that has several.

	Topology    string
	Environment string

	// Config has settings, each as KEY=VALUE with the value in YAML, over those of the topology.
	Config []string
}

// A Summary is what checking a topology found out.
type Summary struct {
	Name       string
	Guarantees []string // A sentence for each spout.
	Warnings   []string
	// PrintsRecords says that a component writes to standard output.
	PrintsRecords bool

	// Unstable: Graph is for the command that draws it.
	Graph api.Graph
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
	return loader.DefaultStateDir(name, dir), err
}

// StateFlags returns what a command needs to find the topology's state, each flag after a space and
// quoted for a shell. stateDir is empty for the default.
//
// Unstable: it is for the command's messages.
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

func (f File) load(ctx context.Context, toRun bool, o RunOptions) (*topology.Topology, error) {
	return loader.File(ctx, f.request(), loader.Options{
		Catalog: f.Catalog, ToRun: toRun, Clustered: f.Clustered || o.Cluster != nil,
		StateDir: o.StateDir, Once: o.Once, Fresh: o.Fresh, Deadline: o.Deadline, Log: o.Log,
	})
}

func (f File) request() convert.Request {
	return convert.Request{Path: f.Path, Set: f.Set, Flags: convert.Flags(f.Storm)}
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

func graphOf(t *topology.Topology) api.Graph {
	g := api.Graph{Name: t.Name}
	for _, n := range t.Nodes {
		g.Nodes = append(g.Nodes, api.Node{Name: n.Name, Role: n.Role(), Kind: n.Kind, Tasks: n.Parallelism, Alone: n.Alone})
		for i := range n.Edges {
			g.Edges = append(g.Edges, n.ShownEdge(i))
		}
	}
	return g
}
