package engine

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/tuple"
)

// A Hand drives a run step by step, for a test. It goes with Once.
//
// It has the topology's time, which arrival times, timers, ticks and idle splits go by. The
// engine's Clock goes on as ever, for what waits on processes: timeouts, retries and restarts.
type Hand struct {
	Start time.Time
	// Fed names the spouts that Stepper.Feed can wake after they are Done. Each has one task.
	Fed map[string]bool
	// Tap returns a function that sees all that a component emits on a stream, from any goroutine.
	Tap func(component, stream string) func(*tuple.Batch)
	// Script takes the steps. When it returns nil, the input has ended.
	Script func(context.Context, *Stepper) error

	elapsed  atomic.Int64 // A time.Duration.
	today    time.Time
	released bool // Watermarks may move. It is the coordinator's, as is moved.
	moved    bool
}

// Now returns the topology's time.
func (h *Hand) Now() time.Time { return h.Start.Add(time.Duration(h.elapsed.Load())) }

// ahead is how far watermarks' time is from the topology's. They disbelieve
// records that leap past today, and a test's clock may start years ago.
func (h *Hand) ahead() time.Duration { return max(0, h.today.Sub(h.Start)) }

// watermarkNow returns the time that splits become idle by.
func (e *Engine) watermarkNow() time.Time {
	if h := e.Hand; h != nil {
		return h.Now().Add(h.ahead())
	}
	return e.Clock.Now()
}

// topologyNow returns the time that timers go by.
func (o *Options) topologyNow() time.Time {
	switch {
	case o.Hand != nil:
		return o.Hand.Now()
	case o.Clock != nil:
		return o.Clock.Now()
	}
	return time.Now()
}

// handled is the part of a task that a Hand uses.
type handled struct {
	refilled   atomic.Bool // A spout has been fed since it was Done.
	atBarrier  bool        // Timers and ticks go off only there, so that their order is fixed.
	tickPeriod time.Duration
	tickAt     time.Time
}

// takeInHand moves the tasks' ticks to the Hand's time, and taps their outputs.
func (e *Engine) takeInHand() {
	h := e.Hand
	h.today = e.Clock.Now()
	for _, n := range e.nodes {
		for _, t := range n.tasks {
			t.tickPeriod, t.tickAt = n.Tick, h.Now().Add(n.Tick)
		}
		if n.Tick > 0 {
			n.Tick = math.MaxInt64 // By the Clock none is ever due.
		}
		n.Settings.Blameless = true // A test wants each failure now, as a dead letter.
	}
	for _, t := range e.tasks {
		for _, out := range t.all {
			out.tap = h.Tap(t.node.Name, out.Name)
		}
	}
}

func (l *boltLoop) tickByHand(ctx context.Context) error {
	if l.tickPeriod == 0 || l.ticker == nil || l.engine.Hand.Now().Before(l.tickAt) {
		return nil
	}
	l.tickAt = l.tickAt.Add(l.tickPeriod)
	if err := l.awaitRoom(ctx); err != nil {
		return err
	}
	return l.tick(ctx)
}

// reportToHand adds what a Stepper needs to know of a task at a barrier.
func (t *task) reportToHand(p *progress) {
	p.unsettled = t.fedBack() || p.holding || t.inbox.feedbackBytes() > 0 || t.replayer != nil && t.replayer.busy()
	if t.tickPeriod > 0 {
		p.dueAt = t.tickAt
	}
	if t.timers != nil && t.node.eventTime == nil && t.timers.Earliest() < math.MaxInt64 {
		p.dueAt = earlier(p.dueAt, time.UnixMilli(t.timers.Earliest()))
	}
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
