package multilang

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

// A spout lets a child yield as many tuples as there is room for.
type spout struct {
	supervisor
	reader stepReader
	source *tuple.Source

	credits   []int // Asked for and not yet received, by request.
	yielded   int64 // By the present child.
	deaths    int
	toldToEnd bool
}

func (s *spout) Next(ctx context.Context, limit int) (component.Flow, error) {
	if s.child == nil && s.task.Stopping() {
		return component.Done, nil
	}
	if alive, err := s.revive(ctx); errors.Is(err, errStoppedEarly) {
		return component.Done, nil
	} else if !alive {
		return component.Idle, err
	}
	m, ok, err := s.poll(len(s.credits) > 0 || s.toldToEnd)
	if ok {
		defer m.frame.release()
		if s.expect(0); m.command == "done" {
			s.finish()
			return component.Done, nil
		}
		if err = s.takeSteps(m); s.position != nil {
			err = cmp.Or(store(s.task, positionKey(s.task), s.position), err)
		}
	}
	if _, isOurs := err.(fatalError); isOurs { //nolint:errorlint // It is never wrapped.
		return component.Idle, err
	} else if err != nil {
		return component.More, s.recoverFrom(s.lose(err))
	}
	s.ask(limit)
	s.task.WakeAt(s.deadline)
	return component.Idle, nil
}

func (s *spout) finish() {
	s.shut(false)
	if !s.task.Once() && !s.task.Stopping() {
		s.task.Log().Info("its function has finished; the topology runs until it is stopped, which --once would not wait for")
	}
}

func (s *spout) ask(limit int) {
	if len(s.credits) == 0 && !s.toldToEnd { // It has owed nothing, perhaps for as long as the topology was deactivated.
		s.expect(0)
	}
	if s.task.Stopping() && !s.toldToEnd {
		s.toldToEnd = true
		s.child.outgoing <- s.child.codec.encode(map[string]string{"command": "stop"})
	}
	for !s.toldToEnd && len(s.credits) < framesInFlight {
		s.credits = append(s.credits, limit)
		s.child.stopwatch.Sent(len(s.credits))
		s.child.outgoing <- s.child.codec.encode(map[string]any{"command": "next", "count": limit})
	}
}

func (s *spout) takeSteps(m message) error {
	if m.command != "steps" {
		return process.Violationf("a spout cannot send %q", m.command)
	}
	for range s.reader.open(m) {
		if len(s.credits) == 0 {
			return process.Violationf("it sent more steps than it was asked for")
		}
		if s.credits[0]--; s.credits[0] == 0 {
			s.credits = s.credits[1:]
		}
		if s.provided == nil {
			s.takeStep()
		} else if err := s.takeStretch(); err != nil {
			return err
		}
	}
	s.child.stopwatch.Answered(m.arrival, 0, len(s.credits))
	if err := s.reader.Err(); err != nil {
		return process.Violationf("%w", err)
	}
	return nil
}

func (s *spout) takeStep() {
	s.yielded++
	origin := tuple.Origin{Source: s.source, Line: s.yielded}
	if f := s.reader.step(&parent{origin: origin}); f != nil && s.reader.Err() == nil {
		s.task.Reject(component.Letter{Origin: origin, Cause: f.cause, Detail: f.detail})
	}
}

func (s *spout) recoverFrom(d *process.Death) error {
	s.credits, s.yielded = nil, 0
	if s.deaths++; s.deaths >= s.plan.Settings.Attempts && s.task.Once() {
		return fmt.Errorf("its process ended %d times before its function did; the last time it %w", s.deaths, d)
	}
	s.schedule.RestartAfter(d)
	return nil
}

func (s *spout) Close() error {
	s.shut(true)
	return nil
}
