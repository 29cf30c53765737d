package cluster

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/internal/topology"
)

// formatVersion changes with the meaning of anything in a cluster's topics.
const formatVersion = 1

// A charter is what all the hosts of a cluster must agree on. Code, parallelism and most options are not in it.
type charter struct {
	Format int `json:"format"`
	// Parts describes, by name, the components that another host may have to take over from.
	Parts map[string]string `json:"parts"`
	// Edges describes those that are cut, by EdgeName.
	Edges map[string]string `json:"edges"`

	// State has the Parts that store any, also from earlier topologies, since their keys are still in the log.
	State map[string]string `json:"state,omitempty"`
	// Topics has the ID of each, which tells it from one that was deleted and made again.
	Topics map[string]string `json:"topics,omitempty"`
}

func charterOf(t *topology.Topology) charter {
	c := charter{formatVersion, map[string]string{}, map[string]string{}, map[string]string{}, map[string]string{}}
	for _, n := range t.Nodes {
		part := n.Shape()
		if n.Alone {
			part += ", on one host"
		}
		if hasState := n.IsSpout && !n.Requests || n.StateShape != "" || n.Timing != nil || n.Keyed && !n.IsOutbox(); hasState {
			c.Parts[n.Name], c.State[n.Name] = part, part
		} else if n.IsOutbox() {
			c.Parts[n.Name] = part
		}
		for i, e := range n.Edges {
			if e.Crossing != "" {
				c.Edges[EdgeName(n, i)] = describeEdge(n, i)
			}
		}
	}
	return c
}

func describeEdge(n *topology.Node, input int) string {
	e, in := n.Edges[input], n.Inputs[input]
	text := fmt.Sprintf("an edge from %s to %q with the fields %q, cut %s", in, n.Name, in.Fields, e.Crossing)
	for _, field := range e.Locator {
		text += fmt.Sprintf(" %q", in.Fields[field])
	}
	if e.Crossing == topology.ToTask || e.Grouping == topology.Direct {
		text += fmt.Sprintf(", for %d tasks", n.Parallelism)
	}
	return text
}

// protocol names the charter to the group, so that Kafka itself keeps out a host with another.
func (c charter) protocol() string {
	c.State, c.Topics = nil, nil
	encoded, _ := json.Marshal(c)
	return fmt.Sprintf("topohost-%016x", xxh3.Hash(encoded))
}

// differences lists how own differs from c, which the cluster has.
func (c charter) differences(own charter) string {
	var lines []string
	if c.Format != own.Format {
		lines = append(lines, fmt.Sprintf("the cluster has format %d, and this topohost format %d", c.Format, own.Format))
	}
	compare := func(theirs, ours map[string]string, label func(name string) string) {
		both := maps.Clone(ours)
		maps.Copy(both, theirs)
		for _, name := range slices.Sorted(maps.Keys(both)) {
			if there := theirs[name]; there != ours[name] && there != "" {
				lines = append(lines, "the cluster has: "+label(name)+there)
			}
			if here := ours[name]; here != theirs[name] && here != "" {
				lines = append(lines, "this host has:   "+label(name)+here)
			}
		}
	}
	compare(c.Parts, own.Parts, func(name string) string { return fmt.Sprintf("%q, ", name) })
	compare(c.Edges, own.Edges, func(string) string { return "" })
	return "\n  " + strings.Join(lines, "\n  ")
}

// amend returns the charter that own makes of c, unless something that the cluster has stored would lose its meaning.
func (c charter) amend(own charter, now Board) (charter, error) {
	var problems []string
	add := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	if c.Format != own.Format {
		add("it has format %d, and this topohost format %d", c.Format, own.Format)
	}
	for name, was := range c.State {
		if is := own.State[name]; is != "" && is != was {
			add("%q has stored state from when it was %s, but it is now %s. Undo the edit, or rename it to start its state over", name, was, is)
		}
	}
	for name, was := range c.Edges {
		if waiting := now.waitingOn(name); own.Edges[name] != was && waiting > 0 {
			add("%d tuples are waiting on %s, which is changed or gone. Run the topology as it was, and deactivate it until they are processed", waiting, was)
		}
	}
	for name, id := range c.Topics {
		if is := own.Topics[name]; is != "" && is != id {
			add("topic %s has been deleted, and what it held is lost", name)
		}
	}
	if slices.Sort(problems); problems != nil {
		return c, refuse("this host cannot go on from what the cluster has stored:\n  %s\nIf nothing else helps, --fresh erases it all and starts over", strings.Join(problems, "\n  "))
	}
	own.State = maps.Clone(own.State)
	maps.Insert(own.State, maps.All(c.State))
	return own, nil
}
