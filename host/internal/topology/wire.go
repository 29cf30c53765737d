package topology

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// wire connects the nodes, plans each after its producers, and leaves them in that order.
func (l *loader) wire() {
	l.findProducers()
	l.markFeedback()
	l.sortNodes()
	l.markCycles()
	streams, requests := l.markRequests()
	connectAll(streams)
	for _, n := range requests {
		l.findQueried(n)
	}
	connectAll(requests)
	l.checkDirectStreams()
	l.describeEdges()
}

func connectAll(nodes []*Node) {
	for _, n := range nodes {
		if n.hasFeedback() {
			n.sketch()
		} else {
			n.connect()
		}
	}
	for _, n := range nodes {
		if n.hasFeedback() {
			n.connect()
		}
	}
}

func (l *loader) findProducers() {
	byName := map[string]*Node{}
	for _, n := range l.Nodes {
		byName[n.Name] = n
	}
	for _, n := range l.Nodes {
		for _, e := range n.Edges {
			if e.from == nil {
				continue
			}
			if e.From = byName[e.from.Text]; e.From == nil {
				others := slices.DeleteFunc(sortedKeys(byName), func(name string) bool { return name == n.Name })
				n.Problem(e.from, option.Suggest(e.from.Text, "The components are", others), "there is no component %s", e.from)
			}
		}
	}
}

func (l *loader) sortNodes() {
	var ordered, trail []*Node
	var visit func(n *Node)
	visit = func(n *Node) {
		if slices.Contains(ordered, n) {
			return
		}
		trail = append(trail, n)
		for _, e := range n.Edges {
			switch start := slices.Index(trail, e.From); {
			case e.From == nil || e.Feedback:
			case start >= 0:
				n.Problem(e.from, "Give one of these bolts an input from outside the cycle.",
					"no spout leads to the cycle %s", drawCycle(trail[start:]))
				e.From = nil
			default:
				visit(e.From)
			}
		}
		trail, ordered = trail[:len(trail)-1], append(ordered, n)
	}
	for _, n := range l.Nodes {
		visit(n)
	}
	l.Nodes = ordered
}

func (n *Node) connect() {
	n.resolveInputs()
	n.aimQuery()
	n.plan()
	n.resolveGroupings()
	n.groupByRequest()
}

// sketch finds what a bolt emits before all its inputs are known, because some come round from it.
func (n *Node) sketch() {
	blank := n.Plan
	n.Reporter = option.NewReporter() // The second plan meets the same problems.
	n.resolveInputs()
	n.plan()
	n.sketched, n.Plan = n.Outputs, blank
}

// describeEdges tells both ends of each edge how it is grouped.
func (l *loader) describeEdges() {
	for _, n := range l.Nodes {
		for _, i := range n.describeInputs() {
			from, input := n.Edges[i].From, n.Inputs[i]
			from.Readers = append(from.Readers, component.Reader{Bolt: n.Name, Stream: input.Name, Grouping: input.Grouping})
		}
	}
}

// describeInputs completes the inputs that have no problem, and returns their indexes.
func (n *Node) describeInputs() (described []int) {
	for i, e := range n.Edges {
		input := &n.Inputs[i]
		if input.Unknown || slices.Contains(e.Key, -1) {
			continue
		}
		input.Grouping, input.Streams = component.Grouping{Name: string(e.Grouping)}, e.From.Outputs
		for _, field := range e.Key {
			input.Grouping.Fields = append(input.Grouping.Fields, input.Fields[field])
		}
		described = append(described, i)
	}
	return described
}
