package multilang

import (
	"fmt"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/process"
)

const (
	// deathWeight makes a tuple that kills its process count as this many failures, because each costs so much more.
	deathWeight = 10
	// fewestToBlameNewBolt is a shorter run, for a bolt that has not yet processed one tuple.
	fewestToBlameNewBolt = 10

	firstPause   = time.Second
	longestPause = 30 * time.Second
)

// blame tells a bad tuple from a bad bolt. Failed tuples are held as suspects: a
// success turns them into dead letters, but a long run without one pauses the
// bolt, and puts them back in the queue.
type blame struct {
	suspects      []component.Letter
	weight        int // Of all failures since the last success.
	suspectWeight int // The part of that which is not yet dead letters.
	succeeded     bool

	// unclaimed is how many steps are left of a batch that killed a child, while no one tuple has been caught doing so.
	unclaimed int

	paused bool
	pause  time.Duration
}

func (b *bolt) succeed() {
	b.succeeded = true
	b.schedule.Forgive()
	b.unclaimed = max(b.unclaimed-1, 0)
	if b.weight > 0 || b.paused {
		b.weight, b.paused, b.pause = 0, false, 0
		b.rejectSuspects()
	}
}

// fail records that one step of j has had all its attempts.
func (b *bolt) fail(j *job, row int, f failure, weight int) {
	b.unclaimed = max(b.unclaimed-1, 0)
	letter := component.Letter{Cause: f.cause, Detail: f.detail}
	if j.isTick {
		letter.Cause = "on a tick: " + f.cause
		b.task.Reject(letter)
		return
	}
	if letter.In = j.in.Slice(row, row+1); f.rejected {
		b.task.Reject(letter)
		return
	}
	b.suspects, b.weight, b.suspectWeight = append(b.suspects, letter), b.weight+weight, b.suspectWeight+weight
	b.task.Doubt(len(b.suspects))
}

func (b *bolt) rejectSuspects() {
	for _, letter := range b.suspects {
		b.task.Reject(letter)
	}
	b.suspects, b.suspectWeight = nil, 0
	b.task.Doubt(0)
}

// Settle keeps the weight, so failures that come slowly also pause the bolt in the end.
func (b *bolt) Settle() error {
	if !b.succeeded && b.task.Once() && len(b.suspects) >= fewestToBlameNewBolt {
		return b.boltsFault()
	}
	b.rejectSuspects()
	return nil
}

// recoverFrom decides what a child's death says about the work that it had.
func (b *bolt) recoverFrom(d *process.Death) {
	working := b.sent > 0
	b.sent = 0
	if !b.paused {
		b.waitErr = nil
	}
	if working && b.jobs[0].steps() > 1 {
		// Any tuple of the batch may be the cause, so they go one to a message until one is caught.
		in := b.jobs[0].in
		singles := make([]job, in.Len())
		for row := range singles {
			singles[row].in = in.Slice(row, row+1)
		}
		singles[len(singles)-1].unsendable = b.jobs[0].unsendable
		b.jobs, b.unclaimed = slices.Concat(singles, b.jobs[1:]), len(singles)
	} else if working {
		head := &b.jobs[0]
		if head.deaths++; b.unclaimed > 0 {
			head.deaths, b.unclaimed = head.deaths+1, 0
		}
		if head.deaths >= b.plan.Settings.Attempts {
			b.fail(head, 0, failure{cause: "the process " + d.How, detail: d.Evidence()}, deathWeight)
			b.finish(1)
			b.schedule.Forgive()
		}
	}
	b.schedule.RestartAfter(d)
}

// checkFailureRun pauses the bolt, or ends a run under --once, if too many tuples have failed in a row.
func (b *bolt) checkFailureRun() error {
	if b.weight < b.plan.Settings.FailureRun {
		return nil
	}
	if b.task.Once() {
		return b.boltsFault()
	}
	b.waitErr = fmt.Errorf("paused, and will reload its code and try again: %w", b.boltsFault())
	b.shut(true)
	again := make([]job, len(b.suspects))
	for i, letter := range b.suspects {
		again[i].in = letter.In
	}
	b.jobs, b.sent, b.steps = slices.Concat(again, b.jobs), 0, b.steps+len(again)
	// If they all fail again, the run is as long as it is now, and the bolt pauses again.
	b.suspects, b.weight, b.suspectWeight = nil, b.weight-b.suspectWeight, 0
	b.task.Doubt(0)
	b.paused, b.pause = true, min(max(2*b.pause, firstPause), longestPause)
	b.schedule.RestartIn(b.pause)
	return nil
}

func (b *bolt) boltsFault() error {
	last := b.suspects[len(b.suspects)-1]
	return fmt.Errorf("too many tuples failed in a row, so the bolt is taken to be at fault, and %d stay unprocessed. "+
		"To skip bad tuples instead, raise the SDK's Reject. The last failure:\n%s", len(b.suspects), last.Describe(b.plan.Inputs))
}
