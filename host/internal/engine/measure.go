package engine

import (
	"context"
	"slices"
	"time"

	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/tuple"
)

// countRejected counts a dead letter. A component that Tracks has told of the failure itself.
// in has the tuple, unless what failed was a tick, a timer or a spout's record, which would not have been acked.
func (t *task) countRejected(in *tuple.Batch) {
	if t.node.Tracks {
		return
	}
	tuples := min(in.Len(), 1)
	t.meter.Add(meter.Failed, 1)
	t.withheld -= tuples
	if t.node.IsSpout || tuples > 0 {
		t.settling().add(in.Input, Flow{Acked: int64(-tuples), Failed: 1})
	}
}

// restingPhase says what a task that is about to sleep waits for.
func (t *task) restingPhase() meter.Counter {
	switch {
	case t.pressed:
		return meter.Working
	case t.node.IsSpout && !t.node.Requests && t.heldBack():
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
	port   int // A spout's stream, or a bolt's input.
	tuples int
	began  time.Time
	end    int64 // A bolt's steps, up to the last of them.
}

// maxPassages bounds what a spout remembers while a checkpoint is held up.
const maxPassages = 4096

// countEmitted counts what is about to be sent.
func (t *task) countEmitted() {
	if len(t.runs) == 0 {
		return
	}
	for _, out := range t.all {
		tuples := out.builder.Len()
		t.meter.Add(meter.Emitted, int64(tuples))
		t.flows.add(out.index, Flow{Tuples: int64(tuples)})
		if tuples > 0 && t.node.IsSpout && !t.node.Tracks {
			t.setOut(passage{port: out.index, tuples: tuples, began: time.Now()})
		}
	}
}

// setOut remembers a spout's tuples until a checkpoint covers them.
func (t *task) setOut(p passage) {
	if len(t.underWay) >= maxPassages+len(t.streams) {
		t.underWay = thinOut(t.underWay)
	}
	t.underWay = append(t.underWay, p)
	t.engine.touch()
}

// thinOut halves the passages. It joins those of a stream that are close in time, and keeps the mean of their times.
func thinOut(passages []passage) []passage {
	slices.SortStableFunc(passages, func(a, b passage) int { return a.port - b.port })
	kept, joinable := passages[:0], false
	for _, p := range passages {
		if joinable = joinable && kept[len(kept)-1].port == p.port; joinable {
			last := &kept[len(kept)-1]
			last.tuples += p.tuples
			last.began = last.began.Add(time.Duration(float64(p.began.Sub(last.began)) * float64(p.tuples) / float64(last.tuples)))
		} else {
			kept = append(kept, p)
		}
		joinable = !joinable
	}
	return kept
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
			t.Settled(p.port, p.tuples, 0, now.Sub(p.began))
		}
	})
}

// execute gives the bolt a batch whose steps have been added. A subprocess's work is timed by its component.
func (l *boltLoop) execute(ctx context.Context, batch tuple.Batch) error {
	tuples := batch.Len()
	l.meter.Add(meter.Received, int64(tuples))
	l.underWay = append(l.underWay, passage{batch.Input, tuples, time.Now(), l.receipts.given})
	err := l.timed(func() error { return l.bolt.Process(ctx, batch) })
	if l.node.Language == "" {
		l.meter.RecordExecute(tuples, l.unrecorded)
		l.unrecorded = 0
	}
	return err
}

// timed makes a call of the bolt. What one that gathers tuples does between two batches is counted with the second.
func (l *boltLoop) timed(call func() error) error {
	if l.node.Language != "" {
		return call()
	}
	began, blocked := time.Now(), l.meter.Count(meter.Blocked)
	err := call()
	l.unrecorded += time.Since(began) - time.Duration(l.meter.Count(meter.Blocked)-blocked)
	return err
}

// countFinished counts the tuples that have left the bolt's backlog.
func (l *boltLoop) countFinished() {
	finished := 0
	for reached := l.receipts.given - int64(l.backlog.Steps); len(l.underWay) > 0; l.underWay = l.underWay[1:] {
		p := &l.underWay[0]
		left := int(min(max(p.end-reached, 0), int64(p.tuples)))
		if done := int64(p.tuples - left); l.node.Tracks {
			l.account.inputs.add(p.port, Flow{Executed: done})
		} else if done > 0 {
			l.account.inputs.add(p.port, Flow{Executed: done, Acked: done})
			l.meter.RecordFinish(int(done), time.Since(p.began))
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
