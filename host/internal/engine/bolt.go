package engine

import (
	"context"
	"time"

	"github.com/topohost/topohost/host/component"
)

// A boltLoop feeds one bolt.
type boltLoop struct {
	*task
	bolt     component.Bolt
	pipeline component.Pipeline // Nil for a bolt that finishes its work in Process.
	ticker   component.Ticker   // Nil for a bolt without ticks.

	nextTick time.Time
	backlog  component.Backlog
	// busySince is when the bolt last finished something, or got work while it had
	// none. It is real time, not the clock's, because it measures speed.
	busySince time.Time
}

func (t *task) runBolt(ctx context.Context) (err error) {
	bolt, err := t.node.Definition.(component.BoltDefinition).OpenBolt(ctx, t)
	t.engine.opened.Done()
	if err != nil {
		return err
	}
	defer closeInto(&err, bolt)
	loop := &boltLoop{task: t, bolt: bolt, nextTick: t.Now().Add(t.node.Tick)}
	loop.pipeline, _ = bolt.(component.Pipeline)
	if t.node.Tick > 0 {
		loop.ticker, _ = bolt.(component.Ticker)
	}
	for ended := false; !ended && err == nil; {
		ended, err = loop.turn(ctx)
	}
	return err
}

// turn gives the bolt a tick if one is due, and then whatever is next in its
// inbox. Taking turns keeps a slow tick from shutting out tuples.
func (l *boltLoop) turn(ctx context.Context) (ended bool, err error) {
	if l.ticker != nil && !l.Now().Before(l.nextTick) {
		missed := l.Now().Sub(l.nextTick) / l.node.Tick
		l.nextTick = l.nextTick.Add((missed + 1) * l.node.Tick)
		err = l.tick(ctx)
	}
	for l.backlog.Full && err == nil {
		err = l.await(ctx)
	}
	if err != nil {
		return false, err
	}
	it, ok := l.inbox.pop()
	switch {
	case !ok:
		if l.ticker != nil {
			l.WakeAt(l.nextTick)
		}
		return false, l.await(ctx)
	case it.barrier != nil:
		return it.barrier.final, l.reach(ctx, it.barrier)
	}
	l.received.Add(int64(it.batch.Len()))
	return false, l.give(ctx, it.batch.Len(), func() error { return l.bolt.Process(ctx, it.batch) })
}

func (l *boltLoop) tick(ctx context.Context) error {
	return l.give(ctx, 1, func() error { return l.ticker.Tick(ctx) })
}

// give makes a call that adds steps to the bolt's work.
func (l *boltLoop) give(ctx context.Context, steps int, call func() error) error {
	if l.backlog.Steps == 0 {
		l.busySince = time.Now()
	}
	l.backlog.Steps += steps
	if err := call(); err != nil {
		return err
	}
	return l.advance(ctx)
}

func (l *boltLoop) await(ctx context.Context) error {
	if err := l.sleep(ctx); err != nil {
		return err
	}
	return l.advance(ctx)
}

// advance sends on what the bolt has finished. Time spent waiting for receivers
// counts as the bolt's own, so a queue in front of a slow chain is short too.
func (l *boltLoop) advance(ctx context.Context) (err error) {
	before := l.backlog.Steps
	if l.backlog = (component.Backlog{}); l.pipeline != nil {
		if l.backlog, err = l.pipeline.Advance(ctx); err != nil {
			return err
		}
	}
	if err := l.flush(ctx); err != nil {
		return err
	}
	if finished := before - l.backlog.Steps; finished > 0 {
		now := time.Now()
		l.inbox.pace(finished, now.Sub(l.busySince))
		l.busySince = now
	}
	return nil
}

// reach finishes everything that came before a barrier, and passes it.
func (l *boltLoop) reach(ctx context.Context, b *barrier) (err error) {
	if b.final && l.ticker != nil {
		err = l.tick(ctx)
	}
	for l.backlog.Steps > 0 && err == nil {
		err = l.await(ctx)
	}
	if err != nil {
		return err
	}
	declined := l.doubt.declines(b, l.Now())
	if l.doubt.tuples > 0 && !declined {
		if err := l.bolt.(component.Settler).Settle(); err != nil {
			return err
		}
	}
	if err := l.flush(ctx); err != nil {
		return err
	}
	l.pass(b, declined)
	return nil
}
