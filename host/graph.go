package host

import (
	"context"

	"github.com/topohost/topohost/host/api"
)

// Graph checks the topology as Validate does, and returns its shape.
func (f File) Graph(ctx context.Context) (api.Graph, error) {
	t, err := f.load(ctx, false, RunOptions{Once: true})
	if err != nil {
		return api.Graph{}, err
	}
	t.Close()
	g := api.Graph{Name: t.Name}
	for _, n := range t.Nodes {
		g.Nodes = append(g.Nodes, api.Node{Name: n.Name, Role: n.Role(), Kind: n.Kind, Tasks: n.Parallelism, Alone: n.Alone})
		for i := range n.Edges {
			g.Edges = append(g.Edges, n.ShownEdge(i))
		}
	}
	return g, nil
}
