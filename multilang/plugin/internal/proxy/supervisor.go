package proxy

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// A supervisor keeps a task supplied with a child whose component is open.
type supervisor struct {
	*definition
	task    component.Task
	opening wire.Opening

	child      *child // Nil between a death and the restart.
	inFlight   int
	deadline   time.Time // When the child counts as hung, if a call is in flight.
	schedule   process.Schedule
	isFinisher bool

	unpacker wire.Unpacker
	tables   []wire.Table
	alarm    *time.Time // The component's Task.WakeAt.
	waiting  bool       // The component has told Task.Waiting of a cause.
}

func newSupervisor(d *definition, task component.Task) supervisor {
	s := supervisor{
		definition: d, task: task, opening: wire.Opening{Index: task.Index(), Once: task.Once()},
		schedule: process.Schedule{Task: task}, unpacker: wire.Unpacker{},
	}
	for group := range uint16(tuple.KeyGroups) {
		s.opening.Owns = append(s.opening.Owns, task.Owns(binary.BigEndian.AppendUint16(nil, group)))
	}
	return s
}

// openFirst ends the run if the component cannot be opened, before any input is taken.
func (s *supervisor) openFirst(ctx context.Context) error {
	err := process.DespiteSignals(func() error { return s.open(ctx, s.children.Take(s.task.Index())) })
	if death := process.AsDeath(err); death != nil {
		return fmt.Errorf("it cannot start: the process %w", death)
	}
	return err
}

// open opens the component in c, or if that is nil in a new child. An error that is not a *process.Death ends the run.
func (s *supervisor) open(ctx context.Context, c *child) (err error) {
	if c == nil {
		if c, err = s.start(ctx); err != nil {
			return err
		}
	}
	c.serve(s.task)
	var result *wire.Result
	if !c.planned {
		if result, err = s.planIn(ctx, c); err == nil && !reflect.DeepEqual(result.Outcome, s.outcome) {
			c.kill()
			return errors.New("the plugin now has other options, outputs or state; run the topology again to use them")
		}
	}
	if err == nil {
		c.stopping.Store(s.task.Stopping())
		request := wire.Request{Call: wire.CallOpen, Now: s.task.Now(), Plan: &wire.Plan{Plan: *s.plan}, Opening: &s.opening}
		result, err = c.call(ctx, &request, s.answer)
	}
	if err != nil {
		if death := c.bury(err); ctx.Err() == nil {
			return death
		}
		return context.Cause(ctx)
	}
	s.child, s.isFinisher = c, result.Yes
	if err := s.apply(result, nil); err != nil {
		return errors.Join(err, s.Close())
	}
	s.schedule.Started()
	return nil
}

// revive starts a child if there is none and it is time, and reports whether there is one.
func (s *supervisor) revive(ctx context.Context) (alive bool, err error) {
	if s.child != nil || !s.schedule.Due() {
		return s.child != nil, nil
	}
	err = s.open(ctx, nil)
	if death := process.AsDeath(err); death != nil {
		return false, s.schedule.RetryStart(death)
	} else if err == nil {
		s.task.Restarted()
	}
	return err == nil, err
}

// send starts a call.
func (s *supervisor) send(request *wire.Request) {
	if s.inFlight++; s.inFlight == 1 {
		s.extendDeadline()
	}
	request.Now = s.task.Now()
	s.child.stopwatch.Sent(s.inFlight)
	s.child.outgoing <- request
	s.task.WakeAt(s.deadline)
}

func (s *supervisor) extendDeadline() { s.deadline = s.task.Now().Add(s.child.timeout) }

// poll answers the child's questions, and returns the oldest call's result if that has come.
// That call has the given number of tuples. After an error the child is lost.
func (s *supervisor) poll(tuples int) (*wire.Result, error) {
	c := s.child
	if s.task.Stopping() && !c.stopping.Swap(true) {
		c.woken.Store(true)
		c.sendNews()
	}
	select {
	case m, ok := <-c.incoming:
		if !ok {
			return nil, c.readErr
		}
		s.task.Wake() // Signals merge, so another message may be waiting unannounced.
		if m.Question != nil {
			c.outgoing <- &wire.Request{Answer: s.answer(m.Question), Now: s.task.Now()}
		} else if m.Result != nil && s.inFlight == 0 {
			return nil, process.Violationf("it answered a call that was not made")
		} else if m.Result != nil {
			c.stopwatch.Answered(m.arrival, tuples, s.inFlight-1)
		}
		s.extendDeadline()
		return m.Result, nil
	default:
	}
	if s.inFlight > 0 {
		if s.task.WakeAt(s.deadline); !s.task.Now().Before(s.deadline) {
			return nil, c.silence()
		}
	}
	return nil, nil
}

// lose ends a child that cannot go on.
func (s *supervisor) lose(cause error) *process.Death {
	death := s.child.bury(cause)
	if s.child, s.inFlight, s.alarm = nil, 0, nil; s.waiting {
		s.waiting = false
		_ = s.task.Waiting(nil) // Only a cause can make it fail.
	}
	return death
}

// Close ends the child, at once if it is still busy.
func (s *supervisor) Close() error {
	c := s.child
	if s.child = nil; c == nil {
		return nil
	}
	if s.inFlight > 0 {
		s.inFlight = 0
		c.kill()
		return nil
	}
	death, err := c.close(s.answer)
	if death != nil {
		s.task.Log().Warn("while closing, the process " + death.Error())
	}
	return err
}
