package multilang

import (
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/blame"
	"github.com/topohost/topohost/multilang/internal/process"
)

// fewestToBlameNewBolt is a shorter run of failures, for a bolt that has not yet processed one tuple.
const fewestToBlameNewBolt = 10

func (b *bolt) succeed() {
	b.schedule.Forgive()
	b.unclaimed = max(b.unclaimed-1, 0)
	b.failures.Succeed()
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
	b.failures.Suspect(letter, job{in: letter.In}, weight)
}

func (b *bolt) Settle() error {
	if !b.failures.Proven() && b.task.Once() && b.failures.Suspects() >= fewestToBlameNewBolt {
		return b.boltsFault()
	}
	b.failures.Settle()
	return nil
}

// recoverFrom decides what a child's death says about the work that it had.
func (b *bolt) recoverFrom(d *process.Death) {
	working := b.sent > 0
	b.sent = 0
	if b.failures.PausedBy() == nil {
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
			b.fail(head, 0, failure{cause: "the process " + d.How, detail: d.Evidence()}, blame.Heavy)
			b.finish(1)
			b.schedule.Forgive()
		}
	}
	b.schedule.RestartAfter(d)
}

// checkFailureRun pauses the bolt, or ends a run under --once, if too many tuples have failed in a row.
func (b *bolt) checkFailureRun() error {
	if !b.failures.TooLong() {
		return nil
	}
	again, err := b.failures.Pause(&b.schedule, "reload its code and try again", b.boltsFault())
	if err == nil {
		b.shut(true)
		b.jobs, b.sent, b.steps, b.waitErr = slices.Concat(again, b.jobs), 0, b.steps+len(again), b.failures.PausedBy()
	}
	return err
}

func (b *bolt) boltsFault() error {
	return fmt.Errorf("too many tuples failed in a row, so the bolt is taken to be at fault, and %d stay unprocessed. "+
		"To skip bad tuples instead, raise the SDK's Reject. The last failure:\n%s", b.failures.Suspects(), b.failures.Last())
}
