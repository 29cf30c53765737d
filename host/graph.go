package host

import (
	"context"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/api"
)

// Graph checks the topology as Validate does, and returns its shape.
func (f File) Graph(ctx context.Context) (api.Graph, error) {
	summary, err := f.Validate(ctx)
	return summary.Graph, err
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
