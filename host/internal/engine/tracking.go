package engine

import (
	"context"
	"slices"
	"time"

	"github.com/topohost/topohost/host/unstable/acker"
)

// These make a task a capability.TrackingTask.

func (t *task) IdleTime() time.Duration { return t.engine.Idle }

func (t *task) Ack(edge acker.Edge) {
	if edge.Tree != nil {
		t.acks = append(t.acks, edge)
	}
}

func (t *task) Send(ctx context.Context) (taskIDs []int, err error) {
	for _, l := range t.lanes {
		l.used = false
	}
	err = t.flush(ctx)
	for _, l := range t.lanes {
		if l.used {
			taskIDs = append(taskIDs, l.receiver)
		}
	}
	slices.Sort(taskIDs)
	return taskIDs, err
}

// Committed reads in this order because a cut sets committing before it takes from dirtyBytes.
func (t *task) Committed() bool {
	return t.engine.dirtyBytes.Load() == 0 && !t.engine.committing.Load()
}

func (t *task) Hurry() {
	t.engine.hurried.Store(true)
	t.engine.attention.send()
}
