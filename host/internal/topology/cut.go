package topology

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A Crossing says to which of a cluster's partitions an edge sends a tuple.
type Crossing string

// The crossings, as a message puts them.
const (
	ByKey   Crossing = "by key"
	ToFirst Crossing = "to one host"
	ToAll   Crossing = "to every host"
	ToTask  Crossing = "by task"
)

// cut decides which edges must cross hosts, and which components run on one.
func (l *loader) cut() {
	for _, n := range l.Nodes {
		n.Alone = l.Clustered && !n.Requests && n.needsOneHost()
	}
	for _, n := range l.Nodes {
		if !l.Clustered || !n.planned || slices.ContainsFunc(n.Inputs, func(in component.Input) bool { return in.Unknown }) {
			continue
		}
		if n.checkShareable(); !n.Requests && !n.IsSpout {
			n.cutEdges()
		}
	}
}

func (n *Node) needsOneHost() bool {
	hasGlobal := slices.ContainsFunc(n.Edges, func(e *Edge) bool { return e.Grouping == Global })
	switch {
	case n.Alone || n.InCycle || n.Keyed && (len(n.Key) == 0 || hasGlobal):
		return true
	case n.IsSpout || n.IsOutbox():
		return !n.Spreads
	}
	// Without a key, nothing would bring a tuple to the host that has its state.
	return !n.Keyed && !n.Spreads && (n.Accumulates || n.StateShape != "" || n.Timing != nil || n.Writes != nil)
}

func (n *Node) checkShareable() {
	switch {
	case n.Listens:
		n.Problem(n.At, `Run it in a topology of its own that writes to Kafka, and read that topic here.`,
			"it cannot run in a cluster, because what it is sent stays on one host's disk")
	case n.queried != nil:
		n.Problem(n.At, `Write the results to HBase, Redis or SQL, and look them up there.`,
			"it cannot run in a cluster, because each host has only a share of the state of %s", n.queried)
	case n.IsSpout && n.Alone && n.Replays != "":
		n.Warn(n.At, `Read with "files", "kafka" or "redis", or with a function that has a "position".`,
			"it runs on one host of the cluster at a time, and starts afresh whenever any host joins or leaves, so it may repeat its input")
	case n.Tracks && !n.IsSpout && !n.Requests && slices.ContainsFunc(n.Edges, (*Edge).suggestsMemory):
		n.Warn(n.At, `A function with "state" has that moved with its keys.`,
			"its process is started anew whenever any host joins or leaves the cluster, and loses what it keeps in memory")
	case n.IsSpout && n.Alone:
		n.Warn(n.At, `To share the work that follows, give the next bolt a "fields" grouping.`,
			"it cannot divide its input, so it runs on one host of the cluster at a time")
	}
}

// suggestsMemory reports whether the grouping is one that a bolt asks for because it remembers earlier tuples.
func (e *Edge) suggestsMemory() bool {
	return e.Grouping == Fields || e.Grouping == Global || e.Grouping == All || e.Grouping == PartialKey
}

func (n *Node) cutEdges() {
	onFirst := true
	for i, e := range n.Edges {
		if e.Stream == 0 {
			e.Locator = e.From.located
		}
		switch key := n.placingKey(i); {
		case n.Alone || e.Grouping == Global:
			if e.Locator = nil; !e.From.Alone {
				e.Crossing = ToFirst
			}
			continue
		case key != nil && !n.keepsKey(e.Locator, key):
			e.Crossing, e.Locator = ByKey, key
		case key != nil:
		case e.Grouping == All:
			e.Crossing, e.Locator = ToAll, nil
		case e.Grouping == Direct || e.Custom != nil || e.Expression != nil:
			e.Crossing, e.Locator = ToTask, nil
		}
		onFirst = onFirst && e.Crossing == "" && e.From.Alone
	}
	if n.Alone = onFirst; !n.Alone {
		n.located = n.carryLocator()
	}
}

// placingKey returns the fields whose equal values must meet on one host, or nil. State is filed
// by a bolt's whole key, so that counts even if the input is grouped by a part of it.
func (n *Node) placingKey(input int) []int {
	if e := n.Edges[input]; !n.Keyed && e.Grouping == Fields {
		return e.Key
	} else if !n.Keyed {
		return nil
	}
	return positionsIn(n.Inputs[input], n.wholeKey(input))
}

// keepsKey reports whether tuples that are placed by locator are where key needs them. A part of the key will
// do, unless they must meet those of another input, or their state.
func (n *Node) keepsKey(locator, key []int) bool {
	if len(n.Edges) > 1 || n.Keyed && !n.IsOutbox() {
		return slices.Equal(locator, key)
	}
	return locator != nil && !slices.ContainsFunc(locator, func(field int) bool { return !slices.Contains(key, field) })
}

// carryLocator returns where the first output has the Locator of every input, or nil.
func (n *Node) carryLocator() (located []int) {
	for i, e := range n.Edges {
		var carried []int
		for _, field := range e.Locator {
			if field < 0 || n.Inputs[i].Fields[field] == "" {
				return nil
			}
			carried = append(carried, slices.Index(n.Carried, n.Inputs[i].Fields[field]))
		}
		if carried == nil || slices.Contains(carried, -1) || i > 0 && !slices.Equal(carried, located) {
			return nil
		}
		located = carried
	}
	return located
}

// PartitionOf returns which of a cluster's partitions has a key of the component's state.
func (n *Node) PartitionOf(key tuple.Key, partitions int) int {
	switch {
	case n.Alone || len(key) < 2:
		return 0
	case n.SplitOf != nil:
		return n.SplitOf(key) % partitions
	}
	return PartitionOfGroup(key.Group(), partitions)
}

// PartitionOfGroup deals key groups out in turn, since tasks own ranges of them and each should have a part of any share.
func PartitionOfGroup(group, partitions int) int { return group % partitions }
