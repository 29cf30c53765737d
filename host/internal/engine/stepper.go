package engine

import (
	"context"
	"slices"
	"time"

	"github.com/topohost/topohost/host/unstable/retry"
)

// A Stepper is the coordinator of a run that a Hand drives. Nothing is under way between its calls.
type Stepper struct {
	engine  *Engine
	pending checkpoint
	// Check is called after each checkpoint, and its error ends the step. Stepped is
	// called whenever the time moves. The Script sets both before its first step.
	Check   func() error
	Stepped func()
}

func (e *Engine) followScript(ctx context.Context) error {
	s := &Stepper{engine: e}
	if err := e.publish(ctx, false); err != nil {
		return err
	}
	if err := e.Hand.Script(ctx, s); err != nil {
		return err
	}
	return e.end(ctx, &s.pending)
}

// Feed has one of Hand.Fed asked for tuples again. Drain or Settle must follow.
func (s *Stepper) Feed(spout string) {
	for _, t := range s.engine.spouts {
		if t.node.Name == spout {
			s.engine.spoutsLeft.Add(1)
			t.refilled.Store(true)
			t.wake.send()
		}
	}
}

// Drain waits until the spouts are done and all that they emitted is processed and committed. No watermark moves.
func (s *Stepper) Drain(ctx context.Context) error {
	e := s.engine
	for {
		e.lookAt, e.publishAt = time.Time{}, time.Time{} // They are not on the Clock, and the next cut sets them again.
		done, err := e.awaitCheckpoint(ctx)
		if err != nil {
			return err
		} else if done {
			return s.quiesce(ctx)
		}
		if err := s.take(ctx); err != nil {
			return err
		}
	}
}

// Settle is Drain, after which watermarks move as far as they can, with all that follows from that.
// They move at no other time, so that no tuple is late for another of the same step.
func (s *Stepper) Settle(ctx context.Context) error {
	if err := s.Drain(ctx); err != nil {
		return err
	}
	h := s.engine.Hand
	for slices.ContainsFunc(s.engine.nodes, func(n *node) bool { return n.eventTime != nil }) {
		h.released, h.moved = true, false
		err := s.take(ctx)
		if h.released = false; err != nil {
			return err
		} else if !h.moved {
			break
		}
		if err := s.quiesce(ctx); err != nil {
			return err
		}
	}
	return s.engine.publish(ctx, false)
}

// Advance moves the time on to a later one, and settles at each moment on the way at which something is due.
func (s *Stepper) Advance(ctx context.Context, to time.Time) error {
	h := s.engine.Hand
	for h.Now().Before(to) {
		next := earlier(to, s.nextDue())
		if soonest := h.Now().Add(time.Millisecond); next.Before(soonest) {
			next = earlier(to, soonest)
		}
		h.elapsed.Store(int64(next.Sub(h.Start)))
		s.Stepped()
		if err := s.Settle(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stepper) nextDue() time.Time {
	e := s.engine
	due := e.publishAt
	if !e.lookAt.IsZero() {
		due = earlier(due, e.lookAt.Add(-e.Hand.ahead()))
	}
	for _, t := range e.tasks {
		due = earlier(due, t.progress.dueAt)
	}
	return due
}

// quiesce takes checkpoints until one finds no task with anything left to do. The first usually does.
func (s *Stepper) quiesce(ctx context.Context) error {
	unsettled := func(t *task) bool { return t.progress.unsettled }
	quickly := retry.Backoff{First: 50 * time.Microsecond, Longest: settling.Longest}
	for looks := 1; ; looks++ {
		if err := s.take(ctx); err != nil || !s.pending.uncommitted && !slices.ContainsFunc(s.engine.tasks, unsettled) {
			return err
		}
		if err := retry.Sleep(ctx, quickly.After(looks)); err != nil {
			return err
		}
	}
}

func (s *Stepper) take(ctx context.Context) error {
	if _, err := s.engine.take(ctx, &barrier{forced: true}, &s.pending); err != nil {
		return err
	}
	return s.Check()
}
