package component

import (
	"context"
	"log/slog"
	"time"

	"github.com/topohost/topohost/host/acker"
	"github.com/topohost/topohost/host/cell"
	"github.com/topohost/topohost/host/tuple"
)

// A Task is a running component's handle on the engine. Only Wake, Log and
// Stopping may be called from other goroutines.
//
// Emitted tuples move on when the component's method returns. State, tables, dead
// letters and posts become durable together, with the next checkpoint.
type Task interface {
	// Index tells the tasks of a component apart, counting from 0.
	Index() int
	// Owns reports whether a key belongs to this task.
	Owns(key tuple.Key) bool
	// Once reports whether the run ends when the present input has been processed.
	Once() bool
	// Stopping reports whether the run has been asked to end.
	Stopping() bool
	// Now returns the time on the engine's clock.
	Now() time.Time
	// Log returns a logger that names the component.
	Log() *slog.Logger
	// Wake makes the engine call Next or Advance soon.
	Wake()
	// WakeAt is Wake at a time on the engine's clock. Of several times, only the earliest is kept.
	WakeAt(when time.Time)

	// Output returns the builder for one of Plan.Outputs. Ask again after using another.
	Output(stream int) *tuple.Builder
	// OutputTo is Output for a component that Addresses: taskID names the receiver on a direct stream, and is 0 on others.
	OutputTo(stream, taskID int) (*tuple.Builder, error)
	// State returns the component's keyed state.
	State() State
	// Folder returns the absolute path of a folder of the component's own, which lasts as long as its state. Checkpoints
	// do not cover it: sync a file before State refers to it, and remove it in AfterCommit.
	Folder() (string, error)
	// Begin starts a step. Undo takes back the emits and state changes made since.
	Begin()
	Undo()

	// Table returns a writer for the named columns of a local table.
	Table(name string, columns []string) (Table, error)
	// Post adds data to the next delivery of the component's Outbox.
	Post(data []byte)
	// AfterCommit runs action once everything emitted so far is processed and
	// durable. It runs on another goroutine, and not at all after a crash.
	AfterCommit(action func())

	// Reject makes a dead letter.
	Reject(letter Letter)
	// Doubt says whether the task is holding failed tuples that may prove to be its
	// own fault. No checkpoint is committed meanwhile; see Settler.
	Doubt(tuples int)
	// Waiting says that the task is held up by something outside, or with nil that
	// it no longer is. It returns an error when the run should give up.
	Waiting(cause error) error
	// Restarted counts a restart of the task's process.
	Restarted()
	// Measure adds a value to one of the component's own metrics.
	Measure(name string, value float64)
	// Progress says how much of the input that a spout knows of has been read, in any unit.
	Progress(done, total int64)
}

// A Meter is the Task of a component in the host's own process. Any goroutine may call it.
type Meter interface {
	// Count adds an amount to one of the component's counters.
	Count(name string, amount float64)
	// Gauge sets one of the component's gauges.
	Gauge(name string, value float64)
}

// A Committer is the Task of a component in the host's own process.
type Committer interface {
	// AfterFinish is AfterCommit for telling a source that its input is done with. It also
	// waits for the tuples that bolts have not acked, of which a checkpoint only keeps a copy.
	AfterFinish(action func())
}

// A Sender is the Task of a component in the host's own process.
type Sender interface {
	// Send moves on what has been emitted, and returns the IDs of the tasks that it went to. It waits while they are full.
	Send(ctx context.Context) (taskIDs []int, err error)
}

// A TrackingTask is the Task of a component that Tracks.
type TrackingTask interface {
	Task
	Sender
	// Ack acks edge once all that has been emitted so far is on its way.
	Ack(edge acker.Edge)
	// Committed reports whether all that the topology has done so far is durable.
	Committed() bool
	// Hurry asks for a checkpoint now.
	Hurry()
	// IdleTime is how long a component that cannot say when it has finished must be quiet to count as such.
	IdleTime() time.Duration
}

// A Settler is a Bolt that calls Task.Doubt.
type Settler interface {
	// Settle rejects the tuples in doubt, because a checkpoint can wait no longer.
	Settle() error
}

// State is bytes under keys. Keys start with a tuple.Key that the task owns,
// unless the tasks have another way to make sure that only one of them changes each key in a run.
type State interface {
	// Get returns nil for an absent key. The bytes are valid until the next call.
	Get(key []byte) ([]byte, error)
	// Set copies value. An empty one deletes the key.
	Set(key, value []byte) error
}

// A Table takes rows. A put changes the cells that it names and leaves the rest of the row.
type Table interface {
	// Put copies one cell for each of the table's columns. A nil cell is not written.
	Put(row []byte, cells [][]byte)
}

// A FullTable is the Table of a component in the host's own process.
type FullTable interface {
	Table
	// PutAt is Put for cells that replace only those of no later time. One from Put counts as later than any.
	PutAt(row []byte, cells [][]byte, milliseconds int64)
	// Add adds amounts to cells. Both are of the type cell.Long.
	Add(row []byte, amounts [][]byte)
}

// A TableReader is the Task of a component in the host's own process.
type TableReader interface {
	// Rows returns all the columns of a local table, and the cells under each key as of the last checkpoint.
	Rows(table string, keys [][]byte) (columns []string, rows [][]cell.Cell, err error)
}
