// Package topology turns a topology file into a checked graph.
//
// Loading goes on after a problem for as long as it can, so that one attempt
// reports them all, and it stays silent about what only follows from an earlier
// one. It starts subprocesses to ask what they take and emit, but processes nothing.
package topology

import (
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/api"
)

// A Topology is ready to run. Close it when done.
type Topology struct {
	Name     string
	Dir      string
	Settings component.Settings
	// Tracking says that some tuples are in trees.
	Tracking bool
	// Clustered says that it has been cut for a cluster.
	Clustered bool
	// Nodes has every producer before its consumers, but for Feedback edges.
	Nodes      []*Node
	Guarantees []Guarantee
	Warnings   []string

	catalog component.Catalog
	config  *option.Value
}

// A Node is one component.
type Node struct {
	component.Plan
	Definition component.Definition // Nil if the file names none that exists.
	Kind       string               // What it runs, such as "count" or "python".
	Edges      []*Edge              // One for each of Plan.Inputs.
	InCycle    bool
	// StartsTrees says that checkpoints cannot cover the bolt's work, so its input is tracked and replayed.
	StartsTrees bool

	body      *option.Value
	misplaced *option.Value      // Its options that stand beside "with", as Broken values.
	sound     bool               // Its options are, or are tolerated, so it can be planned.
	sketched  []component.Stream // Its outputs, while it waits for its second plan.
	planned   bool               // Its outputs are known.
	queried   *Node              // The bolt whose state it reads.
	located   []int              // The Locator of its first stream.
}

// Close stops the subprocesses that loading started and no task took over.
func (t *Topology) Close() {
	var all sync.WaitGroup
	for _, n := range t.Nodes {
		if closer, ok := n.Definition.(io.Closer); ok {
			all.Go(func() { _ = closer.Close() }) // They have done no work that could be lost.
		}
	}
	all.Wait()
}

// Outboxes returns the components with outside effects, by name.
func (t *Topology) Outboxes() map[string]component.Outbox {
	outboxes := map[string]component.Outbox{}
	for _, n := range t.Nodes {
		if outbox, ok := n.Definition.(component.Outbox); ok {
			outboxes[n.Name] = outbox
		}
	}
	return outboxes
}

// Find returns the component with a name. Its error is an answer of the API.
func (t *Topology) Find(name string) (*Node, error) {
	if at := slices.IndexFunc(t.Nodes, func(n *Node) bool { return n.Name == name }); at >= 0 {
		return t.Nodes[at], nil
	}
	return nil, api.Errorf(http.StatusNotFound, "there is no component %q. %s", name, t.Suggest(name))
}

// Suggest lists the components, with the one that a wrong name may mean.
func (t *Topology) Suggest(wrong string) string {
	var names []string
	for _, n := range t.Nodes {
		names = append(names, n.Name)
	}
	slices.Sort(names)
	return option.Suggest(wrong, "The components are", names)
}
