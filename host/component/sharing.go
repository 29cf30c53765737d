package component

import (
	"context"
	"time"

	"github.com/topohost/topohost/host/tuple"
)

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

// A Turn places a delivery among those of a cluster.
//
// After a takeover another host repeats a delivery, and a host that was frozen may repeat its own at any
// later time. An Outbox that stores the Turn in its mark can make both harmless.
type Turn struct {
	// Cluster is its name and an ID that is new whenever it starts over. It can be part of the name of a topic.
	Cluster string
	// Lane has one host at a time, whose deliveries follow each other.
	Lane int
	// Version rises with each delivery of a lane, and with each that has tuples of the same key. It is about the time, in epoch milliseconds.
	Version int64
}

type turnKey struct{}

// WithTurn returns the context for Outbox.Mark in a cluster.
func WithTurn(ctx context.Context, turn Turn) context.Context {
	return context.WithValue(ctx, turnKey{}, turn)
}

// TurnOf returns the turn of the delivery that Outbox.Mark is called for, if that is in a cluster.
func TurnOf(ctx context.Context) (turn Turn, clustered bool) {
	turn, clustered = ctx.Value(turnKey{}).(Turn)
	return turn, clustered
}

// A Lister is a Splitter that only learns of new splits now and then. In a cluster another host may learn of
// them sooner, so watermarks wait for it.
type Lister interface {
	// Listed returns when it last began to look for them.
	Listed() time.Time
}
