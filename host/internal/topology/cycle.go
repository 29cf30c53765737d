package topology

import (
	"slices"
	"strings"
)

// markFeedback picks the edges that close cycles: those that lead back, on a walk
// from the spouts. Without them every bolt is still reached, and tuples flow one way.
func (l *loader) markFeedback() {
	const onPath, finished = 1, 2
	state := map[*Node]int{}
	var walk func(from *Node)
	walk = func(from *Node) {
		state[from] = onPath
		for _, n := range l.Nodes {
			for _, e := range n.Edges {
				if e.From == from && state[n] == onPath {
					e.Feedback = true
				} else if e.From == from && state[n] == 0 {
					walk(n)
				}
			}
		}
		state[from] = finished
	}
	for _, n := range l.Nodes {
		if n.IsSpout {
			walk(n)
		}
	}
}

// markCycles finds every node and edge that is on a cycle.
func (l *loader) markCycles() {
	if !slices.ContainsFunc(l.Nodes, (*Node).hasFeedback) {
		return
	}
	for _, n := range l.Nodes {
		downstream := l.reachableFrom(n)
		for _, e := range n.Edges {
			e.InCycle = slices.Contains(downstream, e.From)
			n.InCycle = n.InCycle || e.InCycle
		}
	}
}

func (n *Node) hasFeedback() bool {
	return slices.ContainsFunc(n.Edges, func(e *Edge) bool { return e.Feedback })
}

// drawCycle shows the flow through nodes, each of which reads the next, and the last the first.
func drawCycle(nodes []*Node) string {
	names := []string{nodes[0].Name}
	for _, n := range slices.Backward(nodes) {
		names = append(names, n.Name)
	}
	return strings.Join(names, " -> ")
}

// reachableFrom returns start and every node that its tuples lead to.
func (l *loader) reachableFrom(start *Node) []*Node {
	reached := map[*Node]bool{start: true}
	for grew := true; grew; {
		grew = false
		for _, n := range l.Nodes {
			if !reached[n] && slices.ContainsFunc(n.Edges, func(e *Edge) bool { return reached[e.From] }) {
				reached[n], grew = true, true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(l.Nodes), func(n *Node) bool { return !reached[n] })
}
