package proxy

import (
	"context"
	"fmt"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// A spout is Idle while its child works. A checkpoint can fall then too: the position and the tuples arrive together.
type spout struct {
	supervisor
	wanted bool // The component is due a call.
	deaths int  // Since it last emitted.
}

func (s *spout) Next(ctx context.Context, limit int) (component.Flow, error) {
	if s.child == nil && s.task.Stopping() {
		return component.Done, nil
	}
	if alive, err := s.revive(ctx); !alive {
		return component.Idle, err
	}
	result, err := s.poll(0)
	if result != nil {
		if err = s.apply(result, nil); err == nil {
			s.note(result)
		} else if !isViolation(err) {
			s.inFlight--
			return component.Idle, err
		}
	}
	switch {
	case err != nil:
		return component.Idle, s.recoverFrom(err)
	case result != nil && result.Flow == component.Done:
		return component.Done, nil
	case s.inFlight == 0 && s.isDue():
		s.send(&wire.Request{Call: wire.CallNext, Limit: limit})
	}
	return component.Idle, nil
}

func (s *spout) note(result *wire.Result) {
	if s.inFlight, s.wanted = 0, result.Flow == component.More; len(result.Emits) > 0 {
		s.deaths = 0
		s.schedule.Forgive()
	}
}

// isDue tells the component's own reasons for a call from the wakes that its messages cause.
func (s *spout) isDue() bool {
	rang := s.alarm != nil && !s.task.Now().Before(*s.alarm)
	if rang {
		s.alarm = nil
	} else if s.alarm != nil {
		s.task.WakeAt(*s.alarm)
	}
	return s.child.woken.Swap(false) || s.wanted || rang
}

func (s *spout) recoverFrom(cause error) error {
	death := s.lose(cause)
	if s.deaths, s.wanted = s.deaths+1, true; s.deaths >= s.plan.Settings.Attempts && s.task.Once() {
		return fmt.Errorf("its process ended %d times without getting further; the last time it %w", s.deaths, death)
	}
	s.schedule.RestartAfter(death)
	return nil
}
