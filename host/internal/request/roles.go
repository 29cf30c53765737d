package request

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/capability"
)

// An Entrance is the definition of a spout of requests.
type Entrance interface {
	// Terms may be called after Plan.
	Terms() Terms
}

// An Exit is the definition of a bolt that answers requests.
type Exit interface {
	Answers()
}

// A Collecting is the definition of a Collector. Its tasks have mailboxes.
type Collecting interface {
	// Spread is Collector.Spread.
	Spread() bool
}

// A Querying is the definition of a bolt that reads the state of another.
type Querying interface {
	// Target names that bolt, unless the option is wrong.
	Target() *option.Value
	// Aim comes before Plan, with the target's finished plan. If there is none, that has been reported.
	Aim(target *component.Plan)
}

// A Task is that of a component on a request's path.
type Task interface {
	capability.TrackingTask
	Desk() *Desk
	Window() *Window   // A spout's.
	Mailbox() *Mailbox // A collector's.
	// Durable lends the store as of the last checkpoint that is on disk. The next waits for read to return.
	Durable(read func(store.View))
}
