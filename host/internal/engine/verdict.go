package engine

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/host/unstable/retry"
)

// A verdict tells a bad tuple from a bad bolt, among tuples whose trees keep failing.
// Suspects have had all their attempts while no other tuple succeeded.
type verdict struct {
	suspects    []component.Letter
	lastSuspect time.Time
	timedOut    bool // The last suspect did.

	successes, successesAtSuspect int64

	pauses   int // In a row.
	resumeAt time.Time
}

// giveUpOn follows a tuple's last attempt.
func (r *replayer) giveUpOn(one tuple.Batch, cause error, othersSucceeded bool) {
	letter := component.Letter{In: one}
	letter.Cause, letter.Detail, _ = strings.Cut(cause.Error(), "\n")
	timedOut := errors.Is(cause, acker.ErrTimedOut)
	if timedOut {
		letter.Cause = r.node.Settings.TimedOut()
	}
	if othersSucceeded || r.node.Settings.Blameless || one.Origin(0).Replayed() {
		r.Reject(letter)
		return
	}
	r.suspects, r.lastSuspect, r.timedOut, r.successesAtSuspect = append(r.suspects, letter), r.Now(), timedOut, r.successes
}

// judge makes dead letters of the suspects, or blames the bolt, once it is clear which is right.
func (r *replayer) judge(now time.Time) error {
	const fewestToBlameNewBolt = 10
	succeeded := r.successes > r.successesAtSuspect
	if succeeded && r.pauses > 0 {
		r.pauses = 0
		r.waitingFor.Store("")
	}
	switch {
	case len(r.suspects) == 0:
		return nil
	case succeeded:
	case len(r.suspects) >= r.node.Settings.FailureRun:
		return r.blameBolt(now)
	case len(r.running)+len(r.again) > 0:
		return nil
	case now.Sub(r.lastSuspect) < patience:
		r.WakeAt(r.lastSuspect.Add(patience))
		return nil
	case r.successes == 0 && r.Once() && (len(r.suspects) >= fewestToBlameNewBolt || r.timedOut):
		return r.blameBolt(now)
	}
	for _, letter := range r.suspects {
		r.Reject(letter)
	}
	r.suspects, r.changed = nil, true
	return nil
}

// blameBolt ends a run under --once, and otherwise pauses before the suspects are tried again.
func (r *replayer) blameBolt(now time.Time) error {
	fault := fmt.Errorf("%d tuples failed in a row, so a bolt is taken to be at fault, and they stay unprocessed. The last failure:\n%s",
		len(r.suspects), r.suspects[len(r.suspects)-1].Describe(r.node.Inputs))
	if r.Once() {
		return fault
	}
	if !now.Before(r.resumeAt) {
		r.pauses++
		pause := retry.BadBolt().After(r.pauses)
		r.resumeAt = now.Add(pause)
		r.log.Warn(fmt.Sprintf("pausing for %s: %v", pause, fault), component.Failure())
		r.waitingFor.Store(secret.Hide(fault.Error()))
	}
	for _, letter := range r.suspects {
		r.again = append(r.again, attempt{in: letter.In, successes: r.successes, due: r.resumeAt})
	}
	r.suspects = nil
	r.WakeAt(r.resumeAt)
	return nil
}
