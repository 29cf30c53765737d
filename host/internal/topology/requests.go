package topology

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/option"
)

// atMostOnce is what holds for requests, whatever the topology asks for.
const atMostOnce = "at-most-once"

// ByRequest sends all the tuples of a request to one task. Only the host chooses it.
const ByRequest Grouping = "request"

// markRequests finds the components that requests go through. It returns the others first, as it leaves l.Nodes.
func (l *loader) markRequests() (streams, requests []*Node) {
	for _, spout := range l.Nodes {
		if _, isEntrance := spout.Definition.(request.Entrance); isEntrance {
			for _, n := range l.reachableFrom(spout) {
				n.Requests, n.Settings.Attempts, n.Settings.Blameless = true, 1, true
			}
		}
	}
	for _, n := range l.Nodes {
		if n.Requests {
			requests = append(requests, n)
		} else {
			streams = append(streams, n)
		}
	}
	l.Nodes = slices.Concat(streams, requests)
	return streams, requests
}

// findQueried finds the bolt whose state n reads, if it does.
func (l *loader) findQueried(n *Node) {
	query, isQuery := n.Definition.(request.Querying)
	if !isQuery || query.Target() == nil {
		return
	}
	name, stateful := query.Target(), []string{}
	for _, other := range l.Nodes {
		if !other.IsSpout && !other.Requests && other.StateShape != "" {
			stateful = append(stateful, other.Name)
		}
	}
	hint := option.Suggest(name.Text, "The bolts with state are", stateful)
	switch at := slices.IndexFunc(l.Nodes, func(other *Node) bool { return other.Name == name.Text }); {
	case at < 0:
		n.Problem(name, hint, "there is no component %s", name)
	case slices.Contains(stateful, name.Text) && l.Nodes[at].planned:
		n.queried = l.Nodes[at]
	case l.Nodes[at].planned || l.Nodes[at].Requests:
		n.Problem(name, strings.TrimSpace(hint+` A table is read with "lookup".`), "%s has no state by key to read", l.Nodes[at])
	}
}

func (n *Node) aimQuery() {
	if n.queried != nil {
		n.Definition.(request.Querying).Aim(&n.queried.Plan)
	}
}

// groupByRequest is for a collector that needs all of a request's tuples in one task.
func (n *Node) groupByRequest() {
	if collector, collects := n.Definition.(request.Collecting); !collects || !n.planned || collector.Spread() {
		return
	}
	for _, e := range n.Edges {
		if e.Grouping != Shuffle && e.Grouping != Global && n.Parallelism > 1 {
			n.Problem(e.at, `Leave the grouping out. To spread a request over the tasks, give the bolt "by", or "per": "task".`,
				"this grouping would split the tuples of a request, which are to be collected as one")
		}
		e.Grouping, e.Key = ByRequest, nil
	}
}

func (l *loader) checkRequests() {
	offered, mixed := map[string]*Node{}, []*Node{}
	for _, n := range l.Nodes {
		if entrance, isEntrance := n.Definition.(request.Entrance); isEntrance && n.planned {
			function := entrance.Terms().Function
			if other := offered[function]; other != nil {
				n.Problem(n.At, `Give one of them another "function".`, "%s serves the function %q too", other, function)
			}
			offered[function] = n
			if !slices.ContainsFunc(l.reachableFrom(n), (*Node).mayAnswer) && !slices.ContainsFunc(l.Nodes, (*Node).isCutOff) {
				n.Problem(n.At, `End its path with a bolt such as "answer": {"use": "return", "inputs": ["…"]}.`, "nothing answers its requests")
			}
		} else if n.Requests && n.reportMixing() {
			mixed = append(mixed, l.reachableFrom(n)...) // What they write may be meant for the stream.
		} else if n.Requests && !slices.Contains(mixed, n) {
			n.checkOnlyReads()
		} else if !n.Requests && n.servesRequests() && !slices.ContainsFunc(l.Nodes, (*Node).isCutOff) {
			n.Problem(n.body.Get("use"), streamHints[n.Kind], `%q works on requests, and no "drpc" spout leads to it`, n.Kind)
		}
	}
}

func (n *Node) mayAnswer() bool {
	_, answers := n.Definition.(request.Exit)
	return answers
}

// isCutOff reports whether a problem hides what the node is, or what leads to it.
func (n *Node) isCutOff() bool {
	return n.Definition == nil || slices.ContainsFunc(n.Edges, func(e *Edge) bool { return e.From == nil })
}

func (n *Node) servesRequests() bool {
	switch n.Definition.(type) {
	case request.Exit, request.Collecting, request.Querying:
		return true
	}
	return false
}

var streamHints = map[string]string{
	"return":  `Add a spout such as "calls": {"use": "drpc"}, and let its tuples reach this bolt.`,
	"collect": `On a stream, use "aggregate" or "window".`,
	"query":   `On a stream, read that bolt's output, or "lookup" a table.`,
}

func (n *Node) reportMixing() bool {
	for _, e := range n.Edges {
		if e.From != nil && !e.From.Requests && e.From.Definition != nil {
			n.Problem(e.at, `Give the stream and the requests a bolt each. A request reads a bolt's state with "query", and a table with "lookup".`,
				"it takes requests, which stand outside checkpoints, so it cannot also read the stream of %q", e.From.Name)
			return true
		} else if e.Feedback {
			n.Problem(e.at, "Loop inside a function, or add a bolt for each round.", "requests cannot go round a cycle")
		}
	}
	return false
}

func (n *Node) checkOnlyReads() {
	switch {
	case n.servesRequests():
	case n.IsOutbox() || n.Writes != nil || n.Prints || len(n.Claims) > 0:
		n.Problem(n.At, `Answer with "return", and show tuples with "log". What is to be stored must come from another spout.`,
			"it would write from a request, and requests only read")
	case n.Keyed || n.Accumulates || n.StateShape != "" || n.Timing != nil || n.IsBuiltin() && n.Kind == "aggregate":
		n.Problem(n.At, `To count or gather the tuples of each request, use "collect". To read a bolt's state, use "query".`,
			"it would keep state from one request to the next, and requests only read")
	}
}

func (l *loader) requestGuarantee(spout *Node) Guarantee {
	g := Guarantee{Spout: spout.Name, Level: atMostOnce, Notes: []string{"requests only read"}}
	for _, n := range l.reachableFrom(spout) {
		if query, isQuery := n.Definition.(request.Querying); isQuery && query.Target() != nil {
			g.Notes = append(g.Notes, fmt.Sprintf("%s sees %s as of the last checkpoint", n, query.Target()))
		}
	}
	return g
}
