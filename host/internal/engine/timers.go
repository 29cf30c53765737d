package engine

import (
	"context"
	"math"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/watermark"
	"github.com/topohost/topohost/host/tuple"
)

// firingTime is how long a barrier waits for timers that are due.
const firingTime = 250 * time.Millisecond

// A timekeeper is the part of a task that a Timed bolt uses.
type timekeeper struct {
	timers    *store.Timers // Nil for other components.
	time      int64
	stopped   bool // The clock is, so that timers which set others cannot keep a run from ending.
	sightings watermark.Sightings
	input     int // Of the batch in hand.
}

func (t *task) FeedsEventTime() bool           { return t.node.feedsTime }
func (t *task) Time() int64                    { return t.time }
func (t *task) SetTimer(timer component.Timer) { t.timers.Set(timer) }

func (t *task) Observe(origin tuple.Origin, at int64) {
	if t.node.eventTime == nil { // A bolt on the clock has no watermark.
		return
	}
	if t.sightings.Empty() {
		t.engine.touch()
	}
	if !t.node.eventTime.led[t.input] {
		t.sightings.Add(origin, at)
	}
}

func (t *task) StoredTimers(after component.Timer, limit int) ([]component.Timer, error) {
	return t.timers.Stored(after, limit)
}

// readTime moves the task's time on, and reports whether any timer may be due.
func (t *task) readTime() (due bool) {
	switch {
	case t.timers == nil:
		return false
	case t.node.eventTime != nil:
		t.time = t.node.eventTime.watermark.Load()
	case !t.stopped:
		t.time = max(t.time, t.engine.topologyNow().UnixMilli())
	}
	return t.timers.Earliest() <= t.time
}

// firedUpTo returns a time up to which every timer has been given to the bolt.
func (t *task) firedUpTo() int64 {
	if earliest := t.timers.Earliest(); earliest <= t.time {
		return max(earliest, component.Never+1) - 1
	}
	return t.time
}

// mayFire is false while the changes that timers make would pile up. The coordinator then wakes the task.
func (l *boltLoop) mayFire() bool {
	return l.readTime() && !l.engine.overfull() && !l.Stopping() && (l.engine.Hand == nil || l.atBarrier)
}

// fire gives the bolt one batch of the timers that are due.
func (l *boltLoop) fire(ctx context.Context) error {
	if err := l.awaitRoom(ctx); err != nil {
		return err
	}
	due, err := l.timers.Due(l.time, l.inbox.batchSize())
	if err != nil || len(due) == 0 {
		return err
	}
	return l.give(ctx, len(due), func() error { return l.bolt.(component.Timed).Fire(ctx, due) })
}

// fireBeforeBarrier lets later bolts take their time from this one's.
func (l *boltLoop) fireBeforeBarrier(ctx context.Context) (err error) {
	l.atBarrier = true
	for began := time.Now(); err == nil && l.mayFire() && time.Since(began) < firingTime; {
		err = l.fire(ctx)
	}
	if l.atBarrier = false; err == nil {
		err = l.tickByHand(ctx)
	}
	return err
}

// wakeForTimers is for a task that is about to sleep.
func (l *boltLoop) wakeForTimers() {
	if l.mayFire() {
		l.wake.send()
	} else if l.timers != nil && l.node.eventTime == nil && !l.stopped && l.engine.Hand == nil {
		if next := l.timers.Earliest(); next > l.time && next < math.MaxInt64 {
			l.WakeAt(time.UnixMilli(min(next, l.time+time.Hour.Milliseconds())))
		}
	}
}

// timeEnded reports whether all that is due at the end of the input has fired. The bolt must be drained.
func (l *boltLoop) timeEnded() bool {
	if l.timers == nil {
		return true
	}
	// The watermark is final before it is said to be, so that is read first.
	final := l.node.eventTime == nil || l.node.eventTime.final.Load()
	due := l.readTime()
	l.stopped = true
	return final && !due
}
