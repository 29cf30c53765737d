package host

import (
	"context"

	"github.com/topohost/topohost/host/internal/convert"
)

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

// Import converts a Flux file or a streamparse project to the text of a topology
// file, to be saved in the folder dir. It starts none of the components.
//
// With an error it may still return text: a draft in which comments mark what only Java can run.
func (f File) Import(ctx context.Context, dir string) (text []byte, warnings []string, err error) {
	return convert.Import(ctx, f.request(), dir)
}

func (f File) request() convert.Request {
	return convert.Request{Path: f.Path, Set: f.Set, Flags: convert.Flags(f.Storm)}
}
