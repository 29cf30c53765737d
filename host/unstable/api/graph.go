package api

// A Graph is the shape of a topology.
type Graph struct {
	Name  string
	Nodes []Node // Producers come before their consumers.
	Edges []Edge
}

// A Node is one component of a Graph.
type Node struct {
	Name, Role, Kind string // As in a Component.
	Tasks            int
	Alone            bool // In a cluster, one host runs it.
}

// Graph returns the shape that the topology has now.
func (s Status) Graph() Graph {
	g := Graph{Name: s.Name, Edges: s.Edges}
	for _, c := range s.Components {
		g.Nodes = append(g.Nodes, Node{Name: c.Name, Role: c.Role, Kind: c.Kind, Tasks: len(c.Tasks)})
	}
	return g
}
