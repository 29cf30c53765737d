// Package component is the contract between the engine and everything it runs.
//
// A Definition is a component as the topology file describes it. The host calls
// Declare, decodes the options, calls Plan, and then opens one Spout or Bolt for
// each task. A task's methods are called from one goroutine, so they need no locks.
// An error from any of them ends the run; one bad tuple is a Task.Reject instead.
//
// The rest is optional: the host asks by a type assertion whether a Definition is an Outbox, a Bolt a Ticker, and so on.
package component

import (
	"context"

	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// A Definition is also a SpoutDefinition, a BoltDefinition or both. If it is an
// io.Closer it is closed when the topology is no longer needed.
type Definition interface {
	// Declare lists the options and where each is to be stored.
	Declare(spec *option.Spec)
	// Plan checks the options against the inputs and says what will be emitted.
	// It changes nothing outside, and is called only if each option is sound or marked with Tolerate.
	// On a cycle it may be called twice: first with some inputs Unknown.
	Plan(plan *Plan)
}

// A SpoutDefinition can be listed under "spouts".
type SpoutDefinition interface {
	Definition
	OpenSpout(ctx context.Context, task Task) (Spout, error)
}

// A BoltDefinition can be listed under "bolts".
type BoltDefinition interface {
	Definition
	OpenBolt(ctx context.Context, task Task) (Bolt, error)
}

// A Preparer has slow work to do before it can Plan, such as starting a process.
// All Preparers run at once, before Plan.Inputs is known.
type Preparer interface {
	// Prepare reports whether Plan can be called. tasks is how many will be opened.
	Prepare(ctx context.Context, plan *Plan, tasks int) (ok bool)
}

// Flow is a spout's answer to Next.
type Flow uint8

const (
	// More asks to be called again as soon as there is room.
	More Flow = iota
	// Idle asks not to be called until Task.Wake.
	Idle
	// Done says that there will never be more.
	Done
)

// A Spout brings tuples in. If it is an io.Closer it is closed when its task ends.
type Spout interface {
	// Next emits up to about limit tuples, without waiting for any. A checkpoint can
	// fall between any two calls, so the position in Task.State must be up to date.
	// Once Task.Stopping, it emits only what it could not read again, and is then Done.
	Next(ctx context.Context, limit int) (Flow, error)
}

// A Bolt turns tuples into others. If it is an io.Closer it is closed when its task ends.
type Bolt interface {
	Process(ctx context.Context, in tuple.Batch) error
}

// A Ticker is a Bolt that acts every Plan.Tick, and once more when the run ends.
type Ticker interface {
	Tick(ctx context.Context) error
}

// A Pipeline is a Bolt whose Process and Tick only start work, which finishes elsewhere.
type Pipeline interface {
	// Advance emits whatever has finished, in input order, without waiting. It is
	// called after each Process, Tick and Task.Wake. A checkpoint waits for an empty Backlog.
	Advance(ctx context.Context) (Backlog, error)
}

// A Backlog is the work that a Pipeline has not finished.
type Backlog struct {
	Steps int  // Tuples and ticks, counted from the oldest that is unfinished.
	Full  bool // It wants no more for now.
	// Holding says that it may yet emit for tuples that no checkpoint waits for. The end of the run does.
	Holding bool
}

// A Flusher is a Bolt that gathers tuples, to work on many at once. Those that it
// has neither finished nor stored are in its Backlog.
type Flusher interface {
	// Flush starts on all that has been gathered, or makes it durable, because a checkpoint is waiting.
	Flush(ctx context.Context) error
}

// A Finisher is a Bolt that acts when all the input of a run under --once has arrived.
type Finisher interface {
	// Finish is called until it is done, with a checkpoint after each call, so it can emit a large result in parts.
	Finish(ctx context.Context) (done bool, err error)
}

// An Outbox is a Definition with an outside effect that must happen exactly once.
// What its tasks Post is stored in the checkpoint and delivered afterwards. Its
// methods are called one at a time. Mark and Deliver are called again while they
// return an Unavailable error, and meanwhile the topology waits.
type Outbox interface {
	// Mark describes the outside world before data is delivered. It is stored with the data.
	Mark(ctx context.Context, data []byte) ([]byte, error)
	// Deliver makes data durable outside. After a crash it is called again with the
	// same arguments, and must use mark to tell how much was already done. It may return Refused.
	Deliver(ctx context.Context, mark, data []byte) error
	// Reset undoes all deliveries, for a run that starts over.
	Reset(ctx context.Context) error
}

// Unavailable is an error of something outside that may come back, such as a server that is down.
type Unavailable struct{ Cause error }

func (u Unavailable) Error() string { return u.Cause.Error() }
func (u Unavailable) Unwrap() error { return u.Cause }
