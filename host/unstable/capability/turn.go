package capability

import "context"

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
