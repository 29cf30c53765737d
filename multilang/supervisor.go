package multilang

import (
	"context"
	"errors"
	"fmt"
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
	// abandoned says that the run was stopped while the first child was setting up.
	abandoned bool
}

func newSupervisor(f *function, task component.Task, position []byte) supervisor {
	return supervisor{function: f, task: task, schedule: process.Schedule{Task: task}, position: position}
}

// begin sets up the task's first child. No spout starts meanwhile, so no tuple
// times out, and a stop has nothing to wait for: it leaves the task with no child.
func (s *supervisor) begin(ctx context.Context) error {
	c := s.children.Take(s.task.Index())
	s.language.adviseOnCodec(s.function, c.codec, s.task.Log())
	ctx, release := untilStopped(ctx, s.task, 0)
	defer release()
	err := s.open(ctx, c, s.task, s.position)
	if s.reloader != nil {
		s.reloader.join(s.task)
	}
	if d := process.AsDeath(err); d != nil && d.Signalled { // That may have been nothing to do with the code.
		return s.schedule.RetryStart(d)
	} else if d != nil {
		return fmt.Errorf("it cannot start: the process %w", d)
	} else if s.abandoned = errors.Is(err, errStoppedEarly); s.abandoned {
		return nil
	} else if err == nil {
		s.adopt(c)
	}
	return err
}

// adopt takes a child that has been opened.
func (s *supervisor) adopt(c *child) {
	s.child = c
	s.schedule.Started()
	s.expect(0)
	s.task.Wake()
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
	ctx, release := untilStopped(ctx, s.task, restartGrace)
	defer release()
	c, err := s.start(ctx, s.task.Index())
	if err == nil && !reflect.DeepEqual(c.description, s.description) {
		c.end(0)
		if err = errors.New("its function now has other parameters or outputs; run the topology again to use them"); s.watcher != nil {
			err = &process.Death{How: "has other parameters or outputs than the running topology knows", Command: s.command}
		}
	} else if err == nil {
		err = s.open(ctx, c, s.task, s.position)
	}
	if d := process.AsDeath(err); d != nil {
		return s.schedule.RetryStart(d)
	} else if err != nil {
		return err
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
