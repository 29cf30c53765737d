package process

import (
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/retry"
)

const (
	// StartAttempts is how often a process is started before it counts as unable to.
	StartAttempts = 3
	// ExitGrace lets a process that has finished its work run its exit handlers.
	ExitGrace = 5 * time.Second
)

var restarts = retry.Backoff{First: 25 * time.Millisecond, Longest: 10 * time.Second}

// A Schedule says when a task's process is next started.
type Schedule struct {
	Task component.Task

	started, restartAt time.Time
	deaths             int // In quick succession.
	failedStarts       int
}

// Started notes that there is a process.
func (s *Schedule) Started() { s.started, s.failedStarts = s.Task.Now(), 0 }

// Forgive makes the next restart a quick one.
func (s *Schedule) Forgive() { s.deaths = 0 }

// RestartAfter says why there is no process, and sets the time for the next.
func (s *Schedule) RestartAfter(d *Death) {
	if !s.started.IsZero() && s.Task.Now().Sub(s.started) > restarts.Longest {
		s.Forgive()
	}
	s.started, s.deaths = time.Time{}, s.deaths+1
	pause := restarts.After(s.deaths)
	s.RestartIn(pause)
	s.Task.Log().Warn(fmt.Sprintf("%s; restarting in %s\n%s", d.How, pause, d.Evidence()), component.Failure())
}

// RetryStart is RestartAfter for a process that never became ready. It returns an error when the run should give up.
func (s *Schedule) RetryStart(d *Death) error {
	// Only a run that nobody is waiting for can wait for the code to be mended.
	if s.failedStarts++; s.failedStarts > StartAttempts && (s.Task.Once() || s.Task.Stopping()) {
		return fmt.Errorf("cannot be started again: it %w", d)
	}
	s.RestartAfter(d)
	return nil
}

// RestartIn sets the time for the next process.
func (s *Schedule) RestartIn(wait time.Duration) {
	s.restartAt = s.Task.Now().Add(wait)
	s.Task.WakeAt(s.restartAt)
}

// Due reports whether it is time for the next process. If not, the task is woken when it is.
func (s *Schedule) Due() bool {
	due := !s.Task.Now().Before(s.restartAt)
	if !due {
		s.Task.WakeAt(s.restartAt)
	}
	return due
}
