// Package capability has the optional interfaces between the engine and the module's own components,
// beyond those of package component. Each side finds them on the other by a type assertion.
package capability

import (
	"context"
	"log/slog"
	"time"
)

// A Rester is a Spout that has work to do while the topology is deactivated. Other spouts are just not called.
type Rester interface {
	// Rest takes the place of Next: it is called at first, and after each Task.Wake. It asks its source for
	// nothing more, and reports whether all that it has emitted is settled.
	Rest(ctx context.Context) (settled bool, err error)
}

// A Forerunner is a Pipeline that can start on later tuples while a checkpoint waits for earlier ones.
type Forerunner interface {
	// Fence reports whether it will. If so, the tuples that it is given from now on are in
	// its Backlog, but have no effect on emits, state or dead letters until Unfence.
	Fence() bool
	Unfence()
}

// A Settler is a Bolt that calls Task.Doubt.
type Settler interface {
	// Settle rejects the tuples in doubt, because a checkpoint can wait no longer.
	Settle() error
}

// A Publisher is an Outbox that keeps records of its own, or gathers deliveries to show many at once.
type Publisher interface {
	// Attach comes before the calls of Outbox. folder is Task.Folder, which may not exist yet, and is removed after Reset.
	Attach(folder string, log *slog.Logger, now func() time.Time)
	// Publish is called as those are: once all tasks are open, between checkpoints, at the
	// time that it last returned unless that is zero, and with ending when the run ends without a failure.
	Publish(ctx context.Context, ending bool) (again time.Time, err error)
}

// A Lister is a Splitter that only learns of new splits now and then. In a cluster another host may learn of
// them sooner, so watermarks wait for it.
type Lister interface {
	// Listed returns when it last began to look for them.
	Listed() time.Time
}
