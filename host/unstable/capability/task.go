package capability

import (
	"context"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/host/unstable/cell"
)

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

// A Feeder is the Task of a component in the host's own process.
type Feeder interface {
	// FeedsEventTime reports whether a later bolt's watermark goes by the times in the task's tuples.
	FeedsEventTime() bool
}

// A TrackingTask is the Task of a component that Tracks.
type TrackingTask interface {
	component.Task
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

// A FullTable is the Table of a component in the host's own process.
type FullTable interface {
	component.Table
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
