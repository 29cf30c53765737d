// Package blame tells a bad tuple from a bad bolt.
//
// Failed tuples are held as suspects. A success turns them into dead letters, but a long
// run without one is the bolt's fault: it pauses, and they are to be tried again. Finding
// the tuple that failed, and what its failure weighs, is left to the bolt.
package blame

import (
	"fmt"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/retry"
	"github.com/topohost/topohost/multilang/internal/process"
)

// The weights of a failure, against Settings.FailureRun.
const (
	Light = 1
	Heavy = 10 // For one that costs a whole process.
)

// A Run is a task's failures since its last success. Work is what the bolt queues to try a tuple again.
type Run[Work any] struct {
	Task component.Task
	Plan *component.Plan

	letters       []component.Letter // One for each suspect.
	work          []Work
	weight        int
	suspectWeight int // The part of that which is not yet dead letters.
	proven        bool
	pauses        int
	pausedBy      error
}

// Suspects returns how many tuples are in doubt.
func (r *Run[Work]) Suspects() int { return len(r.letters) }

// Proven reports whether the bolt has ever succeeded.
func (r *Run[Work]) Proven() bool { return r.proven }

// Failing reports whether the bolt has failed since it last succeeded.
func (r *Run[Work]) Failing() bool { return r.weight > 0 || r.pausedBy != nil }

// TooLong reports whether the bolt is taken to be at fault.
func (r *Run[Work]) TooLong() bool { return r.weight >= r.Plan.Settings.FailureRun }

// PausedBy returns why the bolt paused, until it next succeeds.
func (r *Run[Work]) PausedBy() error { return r.pausedBy }

// Last describes the latest suspect.
func (r *Run[Work]) Last() string { return r.letters[len(r.letters)-1].Describe(r.Plan.Inputs) }

// Succeed ends the run: its tuples were at fault.
func (r *Run[Work]) Succeed() {
	if r.proven = true; r.Failing() {
		r.Settle()
		r.weight, r.pauses, r.pausedBy = 0, 0, nil
	}
}

// Suspect holds a tuple that has had all its attempts.
func (r *Run[Work]) Suspect(letter component.Letter, again Work, weight int) {
	if r.Plan.Settings.Blameless || letter.Place().Replayed() {
		r.Task.Reject(letter)
		return
	}
	r.letters, r.work = append(r.letters, letter), append(r.work, again)
	r.weight, r.suspectWeight = r.weight+weight, r.suspectWeight+weight
	r.Task.Doubt(len(r.letters))
}

// Settle rejects the suspects. It keeps their weight, so failures that come slowly also pause the bolt in the end.
func (r *Run[Work]) Settle() {
	for _, letter := range r.letters {
		r.Task.Reject(letter)
	}
	r.release()
}

// Pause puts off the next process, for longer each time, and hands back the suspects.
// Under --once it returns fault instead. next completes "paused, and will …".
func (r *Run[Work]) Pause(schedule *process.Schedule, next string, fault error) (again []Work, err error) {
	if r.Task.Once() {
		return nil, fault
	}
	// If they all fail again, the run is as long as it is now, and the bolt pauses again.
	again, r.weight = r.work, r.weight-r.suspectWeight
	r.release()
	r.pauses, r.pausedBy = r.pauses+1, fmt.Errorf("paused, and will %s: %w", next, fault)
	schedule.RestartIn(retry.BadBolt().After(r.pauses))
	return again, nil
}

func (r *Run[Work]) release() {
	if len(r.letters) > 0 {
		r.letters, r.work, r.suspectWeight = nil, nil, 0
		r.Task.Doubt(0)
	}
}
