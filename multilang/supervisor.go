package multilang

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/process"
)

// A supervisor keeps a task supplied with a child.
type supervisor struct {
	*function
	task component.Task

	child    *child // Nil between a death and the restart.
	schedule process.Schedule
	// deadline is when the child counts as hung, if it owes a message.
	deadline time.Time
	// position is where a spout's next child resumes, if it does.
	position []byte
}

func newSupervisor(f *function, task component.Task, position []byte) supervisor {
	s := supervisor{function: f, task: task, schedule: process.Schedule{Task: task}, position: position}
	s.adopt(f.children.Take(task.Index()))
	f.language.adviseOnCodec(f, s.child.codec, task.Log())
	return s
}

func (s *supervisor) adopt(c *child) {
	wake := s.task.Wake
	c.notify.Store(&wake)
	c.process.Stderr.RelayTo(s.task.Log())
	opening := s.opening
	opening.Position = s.position
	c.outgoing <- c.codec.encode(opening)
	s.child = c
	s.schedule.Started()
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
		err = process.Hangf("gave no answer for %s", s.plan.Settings.ProcessTimeout)
	}
	return m, ok, err
}

// lose ends a child that cannot go on.
func (s *supervisor) lose(cause error) *process.Death {
	d := s.child.bury(cause)
	s.child = nil
	return d
}

// revive starts a child if there is none and it is time, and reports whether there is one.
func (s *supervisor) revive(ctx context.Context) (alive bool, err error) {
	if s.child == nil && s.schedule.Due() {
		err = s.restart(ctx)
	}
	return s.child != nil, err
}

func (s *supervisor) restart(ctx context.Context) error {
	c, err := s.start(ctx, s.task.Index())
	if d := process.AsDeath(err); d != nil {
		return s.schedule.RetryStart(d)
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
		s.child.end(process.ExitGrace)
	}
	s.child = nil
}
