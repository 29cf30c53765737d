package component

import (
	"log/slog"
	"time"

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
	// own fault. No checkpoint is committed meanwhile; see capability.Settler.
	//
	// Unstable: it is for the host itself.
	Doubt(tuples int)
	// Waiting says that the task is held up by something outside, or with nil that
	// it no longer is. It returns an error when the run should give up.
	Waiting(cause error) error
	// Restarted counts a restart of the task's process.
	//
	// Unstable: it is for the host itself.
	Restarted()
	// Measure adds a value to one of the component's own metrics.
	Measure(name string, value float64)
	// Progress says how much of the input that a spout knows of has been read, in any unit.
	Progress(done, total int64)
}

// A Meter is also what the Task is, unless the component is a plugin. Any goroutine may call it.
type Meter interface {
	// Count adds an amount to one of the component's counters.
	Count(name string, amount float64)
	// Gauge sets one of the component's gauges.
	Gauge(name string, value float64)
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
