package component

import "github.com/topohost/topohost/host/tuple"

// Sharing is the part of a Plan that says how the hosts of a cluster can share a component.
//
// Keys and splits are filed in the cluster's partitions, each of which has one host at a time. Task.Owns is true only
// for that host's, and a task may change no other state. When a host's share changes, its tasks are all opened anew.
type Sharing struct {
	// Spreads says that a spout reads only the splits that Task.Owns, or that an Outbox may deliver on
	// several hosts at once. Other spouts and Outboxes run Alone.
	Spreads bool
	// Alone says that only the host of the first partition opens the component. It has all its tuples and state.
	Alone bool
	// SplitOf, if set, numbers the split that a key of the state belongs to. Consecutive ones go to different hosts.
	SplitOf func(key tuple.Key) int `msgpack:"-"`
	// Carried names, for each of the first fields of the first output, the input field whose value it always has, or is "".
	// An edge that is grouped by a key which has been carried need not cross hosts.
	Carried []string
}
