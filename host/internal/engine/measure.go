package engine

import (
	"context"
	"time"

	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/tuple"
)

// meterLanes lets the task's lanes count what it sends, and how long it waits for room.
func (t *task) meterLanes() {
	for _, l := range t.lanes {
		l.meter = t.meter
	}
}

// countRejected counts a dead letter. A component that Tracks has told of the failure itself.
func (t *task) countRejected() {
	if t.meter.Add(meter.Rejected, 1); !t.node.Tracks {
		t.meter.Add(meter.Failed, 1)
		t.withheld--
	}
}

// restingPhase says what a task that is about to sleep waits for.
func (t *task) restingPhase() meter.Counter {
	switch {
	case t.pressed:
		return meter.Working
	case t.node.IsSpout && t.engine.overfull():
		return meter.Stalled
	}
	return meter.Idle
}

// A tally is what a task has yet to tell its meter.
type tally struct {
	pressed  bool      // The bolt can be given nothing more until it has finished something.
	underWay []passage // A bolt's unfinished tuples, or those that a spout has emitted since the last barrier.
	withheld int       // Finished tuples that are neither acked nor dead letters, because they are in doubt.
}

// A passage is tuples that set out together.
type passage struct {
	tuples int
	began  time.Time
	end    int64 // A bolt's steps, up to the last of them.
}

// maxPassages bounds what a spout remembers while a checkpoint is held up.
const maxPassages = 4096

// sendingTime spares bolts a look at the clock.
func (t *task) sendingTime() (now time.Time) {
	if t.node.IsSpout {
		now = time.Now()
	}
	return now
}

// countEmitted follows a send that began at the given time.
func (t *task) countEmitted(tuples int, began time.Time) {
	if t.meter.Add(meter.Emitted, int64(tuples)); tuples == 0 || !t.node.IsSpout || t.node.Tracks {
		return
	}
	if len(t.underWay) == maxPassages {
		for i := range maxPassages / 2 {
			first, second := t.underWay[2*i], t.underWay[2*i+1]
			t.underWay[i] = passage{tuples: first.tuples + second.tuples, began: first.began.Add(second.began.Sub(first.began) / 2)}
		}
		t.underWay = t.underWay[:maxPassages/2]
	}
	t.underWay = append(t.underWay, passage{tuples: tuples, began: began})
	t.engine.touch()
}

// countCut notes what a barrier takes from the task. A spout's tuples are acked when that has been committed.
func (t *task) countCut() {
	if t.meter.Add(meter.StoredBytes, int64(t.countedBytes)); !t.node.IsSpout || len(t.underWay) == 0 {
		return
	}
	covered := t.underWay
	t.underWay, t.afterCommit = nil, append(t.afterCommit, func() {
		now := time.Now()
		for _, p := range covered {
			t.Settled(p.tuples, 0, now.Sub(p.began))
		}
	})
}

// execute gives the bolt a batch whose steps have been added. A subprocess's work is timed by its component.
func (l *boltLoop) execute(ctx context.Context, batch tuple.Batch) error {
	tuples, began, blocked := batch.Len(), time.Now(), l.meter.Count(meter.Blocked)
	l.meter.Add(meter.Received, int64(tuples))
	l.underWay = append(l.underWay, passage{tuples, began, l.receipts.given})
	err := l.bolt.Process(ctx, batch)
	if l.node.Language == "" {
		l.meter.RecordExecute(tuples, time.Since(began)-time.Duration(l.meter.Count(meter.Blocked)-blocked))
	}
	return err
}

// countFinished counts the tuples that have left the bolt's backlog.
func (l *boltLoop) countFinished() {
	finished := 0
	for reached := l.receipts.given - int64(l.backlog.Steps); len(l.underWay) > 0; l.underWay = l.underWay[1:] {
		p := &l.underWay[0]
		left := int(min(max(p.end-reached, 0), int64(p.tuples)))
		if left < p.tuples && !l.node.Tracks {
			l.meter.RecordFinish(p.tuples-left, time.Since(p.began))
		}
		if finished, p.tuples = finished+p.tuples-left, left; left > 0 {
			break
		}
	}
	if l.meter.Add(meter.Executed, int64(finished)); l.node.Tracks {
		return
	}
	l.withheld += finished
	if acked := l.withheld - l.doubt.tuples; acked > 0 {
		l.meter.Add(meter.Acked, int64(acked))
		l.withheld -= acked
	}
}
