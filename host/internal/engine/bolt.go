package engine

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/internal/watermark"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/capability"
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
	// unrecorded is time in the bolt's calls that the meter has not heard of.
	unrecorded time.Duration
	receipts   receipts
	flushedAt  int64 // The steps given, up to the tick that came last before a rebalance.
	ending
}

func (t *task) runBolt(ctx context.Context) (err error) {
	bolt, err := t.openBolt(ctx)
	if t.reportOpen(err); err != nil {
		return err
	}
	defer closeInto(&err, bolt)
	if err := t.awaitStart(ctx); err != nil {
		return err
	}
	loop := &boltLoop{task: t, bolt: bolt, nextTick: t.Now().Add(t.node.Tick)}
	loop.pipeline, _ = bolt.(component.Pipeline)
	if t.node.Tick > 0 {
		loop.ticker, _ = bolt.(component.Ticker)
	}
	t.meter.Enter(meter.Working)
	for ended := false; !ended && err == nil; {
		ended, err = loop.turn(ctx)
	}
	return err
}

func (t *task) openBolt(ctx context.Context) (component.Bolt, error) {
	if t.node.dormant {
		return dormantBolt{}, nil
	}
	return t.definition.(component.BoltDefinition).OpenBolt(ctx, t)
}

// turn gives the bolt a tick and timers if they are due, and then whatever is next in its
// inbox. Taking turns keeps a slow tick from shutting out tuples.
func (l *boltLoop) turn(ctx context.Context) (ended bool, err error) {
	if l.ticker != nil && !l.Now().Before(l.nextTick) {
		missed := l.Now().Sub(l.nextTick) / l.node.Tick
		l.nextTick = l.nextTick.Add((missed + 1) * l.node.Tick)
		err = l.tick(ctx)
	}
	if err == nil && l.mayFire() {
		err = l.fire(ctx)
	}
	if err == nil {
		err = l.awaitRoom(ctx)
	}
	if err != nil {
		return false, err
	}
	it, ok, err := l.next()
	switch {
	case err != nil:
		return false, err
	case !ok:
		if l.ticker != nil {
			l.WakeAt(l.nextTick)
		}
		if err := l.settleForTrees(ctx); err != nil {
			return false, err
		}
		if err := l.flush(ctx); err != nil { // The replayer may have made dead letters.
			return false, err
		}
		l.wakeForTimers()
		if err := l.sleep(ctx); err != nil {
			return false, err
		}
		return false, l.advance(ctx)
	case it.barrier != nil:
		err := l.reach(ctx, it.barrier, it.unfinished)
		return err == nil && l.leavesAt(it.barrier), err
	}
	return false, l.process(ctx, it.batch)
}

func (l *boltLoop) process(ctx context.Context, batch tuple.Batch) error {
	if l.node.Requests {
		if batch = withoutFailed(batch); batch.Len() == 0 {
			return l.advance(ctx)
		}
	}
	l.watch.began(&batch, l.receipts.given)
	l.input = batch.Input
	if batch.Tracked() && !l.node.Tracks {
		l.receipts.waiting = append(l.receipts.waiting, receipt{batch, l.receipts.given + int64(batch.Len())})
	}
	return l.give(ctx, batch.Len(), func() error { return l.execute(ctx, batch) })
}

func (l *boltLoop) next() (it item, ok bool, err error) {
	if size := l.inbox.feedbackBytes(); size > maxFeedbackBytes {
		return it, false, fmt.Errorf("more than %d MiB of tuples are waiting to go round its cycle again, so it seems never to end",
			maxFeedbackBytes>>20)
	}
	if l.replayer != nil {
		return l.replayer.next()
	}
	it, ok = l.inbox.pop(false)
	return it, ok, nil
}

func (l *boltLoop) tick(ctx context.Context) error {
	return l.give(ctx, 1, func() error { return l.ticker.Tick(ctx) })
}

// give makes a call that adds steps to the bolt's work.
func (l *boltLoop) give(ctx context.Context, steps int, call func() error) error {
	if l.backlog.Steps == 0 {
		l.busySince = time.Now()
	}
	l.readTime()
	l.backlog.Steps += steps
	l.receipts.given += int64(steps)
	if err := call(); err != nil {
		return err
	}
	return l.advance(ctx)
}

// await waits for the bolt, while it can be given nothing more.
func (l *boltLoop) await(ctx context.Context) error {
	l.pressed = l.backlog.Full || l.node.Concurrency <= 1 // Otherwise it only waits to pass a barrier, and has room for more.
	err := l.sleep(ctx)
	if l.pressed = false; err != nil {
		return err
	}
	return l.advance(ctx)
}

func (l *boltLoop) awaitRoom(ctx context.Context) (err error) {
	for l.backlog.Full && err == nil {
		err = l.await(ctx)
	}
	return err
}

// advance sends on what the bolt has finished. Time spent waiting for receivers
// counts as the bolt's own, so a queue in front of a slow chain is short too.
func (l *boltLoop) advance(ctx context.Context) (err error) {
	before := l.backlog.Steps
	if l.backlog = (component.Backlog{}); l.pipeline != nil {
		step := func() (err error) { l.backlog, err = l.pipeline.Advance(ctx); return err }
		if before > 0 { // Otherwise it works for no tuple.
			err = l.timed(step)
		} else {
			err = step()
		}
		if err != nil {
			return err
		}
	}
	if l.countFinished(); l.node.Requests {
		l.inbox.noteUnanswered(l.backlog.Steps)
	}
	sent := l.watch.finishing(l.receipts.given - int64(l.backlog.Steps))
	if err := l.flush(ctx); err != nil {
		return err
	}
	if sent(); l.doubt.tuples == 0 {
		l.receipts.ackFinished(l.backlog.Steps)
	}
	if finished := before - l.backlog.Steps; finished > 0 {
		now := time.Now()
		l.inbox.pace(finished, now.Sub(l.busySince))
		l.busySince = now
	}
	return nil
}

func (l *boltLoop) settle(ctx context.Context) error {
	if err := l.bolt.(capability.Settler).Settle(); err != nil {
		return err
	}
	return l.advance(ctx)
}

// settleForTrees ends a doubt that holds back acks. The barrier that would end it may be waiting for them upstream.
func (l *boltLoop) settleForTrees(ctx context.Context) error {
	if l.doubt.tuples == 0 || len(l.receipts.waiting) == 0 || l.backlog.Steps > 0 {
		return nil
	}
	if due := l.doubt.changed.Add(patience); l.Now().Before(due) {
		l.WakeAt(due)
		return nil
	}
	return l.settle(ctx)
}

// drain waits until the bolt has finished all that it has been given.
func (l *boltLoop) drain(ctx context.Context) (err error) {
	if flusher, ok := l.bolt.(component.Flusher); ok {
		if err = l.timed(func() error { return flusher.Flush(ctx) }); err == nil {
			err = l.advance(ctx)
		}
	}
	for l.backlog.Steps > 0 && err == nil {
		err = l.await(ctx)
	}
	return err
}

// reach finishes everything that came before a barrier, and passes it. moreToCome says that a task upstream is unfinished.
func (l *boltLoop) reach(ctx context.Context, b *barrier, moreToCome bool) (err error) {
	inputEnded := b.ending && !moreToCome && (b.cyclesQuiet || !l.node.InCycle)
	if err = l.fireBeforeBarrier(ctx); err == nil && inputEnded {
		err = l.conclude(ctx)
	} else if err == nil {
		err = l.tickBeforeLeaving(ctx, b)
	}
	if forerunner, ok := l.bolt.(capability.Forerunner); ok && err == nil && l.mayRunAhead(b) && forerunner.Fence() {
		defer forerunner.Unfence()
		err = l.runAhead(ctx)
	} else if err == nil {
		err = l.drain(ctx)
	}
	against := reservations{declined: l.doubt.declines(b, l.Now())}
	if err == nil && l.doubt.tuples > 0 && !against.declined {
		err = l.settle(ctx)
	}
	if err == nil && l.replayer != nil {
		if err = l.replayer.collect(); err == nil {
			err = l.replayer.save()
		}
	}
	if err == nil {
		err = l.flush(ctx)
	}
	if err != nil {
		return err
	}
	holds := l.holds()
	if b.ending {
		against.unfinished, against.looping = holds || !inputEnded || !l.finished, holds && l.node.InCycle
		if !against.unfinished { // Later bolts take their input to have ended, so the emits of another tick would be late.
			l.ticker = nil
		}
	}
	l.pass(b, against, l.report(inputEnded, holds))
	return nil
}

func (l *boltLoop) report(inputEnded, busy bool) progress {
	p := progress{inputEnded: inputEnded, holding: l.backlog.Holding || l.replayer != nil && len(l.replayer.again) > 0}
	p.busy, p.replaying = busy, busy && l.replayer != nil && l.replayer.hasLetters()
	if l.timers != nil {
		p.sightings, l.sightings = l.sightings, watermark.Sightings{}
		p.firedUpTo, p.hasTimers = l.firedUpTo(), l.timers.Earliest() < math.MaxInt64
		p.holding = p.holding || p.firedUpTo < l.time
	}
	return p
}
