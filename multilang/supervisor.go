package multilang

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/topohost/topohost/host/component"
)

const (
	firstBackoff   = 25 * time.Millisecond
	longestBackoff = 10 * time.Second
	// exitGrace lets a child that has finished its work run its exit handlers.
	exitGrace = 5 * time.Second
)

// A supervisor keeps a task supplied with a child.
type supervisor struct {
	*function
	task component.Task

	child        *child // Nil between a death and the restart.
	started      time.Time
	restartAt    time.Time
	backoff      time.Duration
	failedStarts int
	// deadline is when the child counts as hung, if it owes a message.
	deadline time.Time
}

func newSupervisor(f *function, task component.Task) supervisor {
	s := supervisor{function: f, task: task}
	s.adopt(f.takeChild(task.Index()))
	f.language.adviseOnCodec(f, s.child.codec, task.Log())
	return s
}

func (s *supervisor) adopt(c *child) {
	wake := s.task.Wake
	c.notify.Store(&wake)
	c.process.Stderr.RelayTo(s.task.Log())
	c.outgoing <- c.codec.encode(s.opening)
	s.child, s.started, s.failedStarts = c, s.task.Now(), 0
	s.expect(0)
	wake()
}

// expect gives the child its timeout, and extra, to say something.
func (s *supervisor) expect(extra time.Duration) {
	s.deadline = s.task.Now().Add(s.plan.Settings.ProcessTimeout + extra)
}

// poll is child.poll, with silence past the deadline as an error if the child owes a message.
func (s *supervisor) poll(owes bool) (message, bool, error) {
	m, ok, err := s.child.poll()
	if !ok && err == nil && owes && !s.task.Now().Before(s.deadline) {
		err = hang{fmt.Errorf("gave no answer for %s", s.plan.Settings.ProcessTimeout)}
	}
	return m, ok, err
}

// lose ends a child that cannot go on.
func (s *supervisor) lose(cause error) *death {
	d := s.child.bury(cause)
	s.child = nil
	if s.task.Now().Sub(s.started) > longestBackoff {
		s.backoff = 0
	}
	return d
}

// restartAfter says why there is no child, and sets the time for the next.
func (s *supervisor) restartAfter(d *death) {
	s.backoff = min(max(2*s.backoff, firstBackoff), longestBackoff)
	s.restartIn(s.backoff)
	s.task.Log().Warn(fmt.Sprintf("%s; restarting in %s\n%s", d.how, s.backoff, d.evidence()))
}

func (s *supervisor) restartIn(wait time.Duration) {
	s.restartAt = s.task.Now().Add(wait)
	s.task.WakeAt(s.restartAt)
}

// revive starts a child if there is none and it is time, and reports whether there is one.
func (s *supervisor) revive(ctx context.Context) (alive bool, err error) {
	if s.child == nil && !s.task.Now().Before(s.restartAt) {
		err = s.restart(ctx)
	}
	if s.child == nil {
		s.task.WakeAt(s.restartAt)
	}
	return s.child != nil, err
}

func (s *supervisor) restart(ctx context.Context) error {
	c, err := s.start(ctx, s.task.Index())
	var d *death
	if errors.As(err, &d) {
		// Only a run that nobody is waiting for can wait for the code to be mended.
		if s.failedStarts++; s.failedStarts > startAttempts && (s.task.Once() || s.task.Stopping()) {
			return fmt.Errorf("cannot be started again: it %w", d)
		}
		s.restartAfter(d)
		return nil
	} else if err != nil {
		return err
	}
	if !reflect.DeepEqual(c.description, s.description) {
		c.end(0)
		return errors.New("its function now has other parameters or outputs; run the topology again to use them")
	}
	s.task.Restarted()
	s.adopt(c)
	return nil
}

// shut ends the child, at once if it is still busy.
func (s *supervisor) shut(busy bool) {
	if s.child == nil {
		return
	}
	if busy {
		s.child.end(0)
	} else {
		s.child.end(exitGrace)
	}
	s.child = nil
}
