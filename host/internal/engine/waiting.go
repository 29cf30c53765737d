package engine

import (
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/secret"
)

// A wait is a task being held up by something outside.
type wait struct {
	since, logged, stopSeen time.Time
	said                    string // The cause that was logged last.
}

// afterStop is how long a stop waits for something outside.
const afterStop = 2 * time.Second

func (t *task) Waiting(cause error) error {
	err := t.wait.note(t, cause)
	if !t.wait.stopSeen.IsZero() {
		t.WakeAt(t.wait.stopSeen.Add(afterStop))
	}
	return err
}

// note is Task.Waiting. It uses only what is safe of t from another goroutine.
func (w *wait) note(t *task, cause error) error {
	const repeatEvery, newCauseEvery = 30 * time.Second, 5 * time.Second
	if cause == nil && w.since.IsZero() {
		return nil
	}
	now := t.Now()
	if cause == nil {
		if !w.logged.Before(w.since) {
			t.log.Info(fmt.Sprintf("going on after waiting %s", now.Sub(w.since).Round(10*time.Millisecond)))
		}
		*w = wait{logged: w.logged, said: w.said}
		t.waitingFor.Store("")
		return nil
	}
	if w.since.IsZero() {
		w.since = now
	}
	if w.stopSeen.IsZero() && t.Stopping() {
		w.stopSeen = now
	}
	t.waitingFor.Store(secret.Hide(cause.Error()))
	waited := now.Sub(w.since)
	if t.Once() && waited >= t.node.Settings.GiveUp || !w.stopSeen.IsZero() && now.Sub(w.stopSeen) >= afterStop {
		return fmt.Errorf("gave up after waiting %s: %w\nThe next run resumes from the last checkpoint",
			waited.Round(100*time.Millisecond), cause)
	}
	if quiet := now.Sub(w.logged); quiet >= repeatEvery || quiet >= newCauseEvery && cause.Error() != w.said {
		w.logged, w.said = now, cause.Error()
		t.log.Warn("waiting: "+cause.Error(), component.Failure())
	}
	return nil
}

// waitingCause returns what the task is held up by, or "". Any goroutine may call it.
func (t *task) waitingCause() string {
	cause, _ := t.waitingFor.Load().(string)
	return cause
}
