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
	if b.unclaimed = max(b.unclaimed-1, 0); j.isTick {
		b.task.Reject(b.letter(j, row, f))
		return
	}
	again := j.slice(row, row+1)
	again.unsendable = 0
	b.suspect(b.letter(j, row, f), again, f, weight)
}

func (b *bolt) suspect(letter component.Letter, again job, f failure, weight int) {
	if f.rejected {
		b.task.Reject(letter)
	} else {
		b.failures.Suspect(letter, again, weight)
	}
}

func (b *bolt) Settle() error {
	if !b.failures.Proven() && b.task.Once() && b.failures.Suspects() >= fewestToBlameNewBolt {
		return b.boltsFault()
	}
	b.failures.Settle()
	return nil
}

// recoverFrom decides what a child's death says about the work that it had.
func (b *bolt) recoverFrom(d *process.Death) (err error) {
	sent, working := b.sent, b.sent > 0
	b.sent, b.stale = 0, 0
	if b.failures.PausedBy() == nil {
		b.waitErr = nil
	}
	const mostSingleCalls = 128
	switch {
	case !working:
	case b.opening.Concurrency > 0 && (sent > 1 || b.jobs[0].steps() > 1):
		b.suspectCalls(sent)
	case b.gatherer != nil && b.jobs[0].steps() > mostSingleCalls: // Each call is costly, so the search has stages.
		b.jobs = slices.Concat(b.jobs[0].pieces(b.jobs[0].steps()/mostSingleCalls+1), b.jobs[1:])
	case b.jobs[0].steps() > 1:
		// Any tuple of the batch may be the cause, so they go one to a message until one is caught.
		singles := b.jobs[0].pieces(1)
		b.jobs, b.unclaimed = slices.Concat(singles, b.jobs[1:]), len(singles)
	default:
		head := &b.jobs[0]
		if head.deaths++; b.unclaimed > 0 {
			head.deaths, b.unclaimed = head.deaths+1, 0
		}
		if head.deaths >= b.plan.Settings.Attempts {
			err = b.blameHead(failure{cause: "the process " + d.How, detail: d.Evidence()})
			if b.schedule.Forgive(); b.opening.Concurrency > 0 {
				b.acquitCalls()
			}
		}
	}
	b.schedule.RestartAfter(d)
	return err
}

// blameHead fails the one step at the head of the queue, or the timer that had to fire before it.
func (b *bolt) blameHead(f failure) error {
	head := &b.jobs[0]
	if key, err := b.dueKey(head); err != nil {
		return err
	} else if key != nil {
		head.deaths = 0
		return b.failTimer(key, head.moments[0], f, blame.Heavy)
	}
	b.fail(head, 0, f, blame.Heavy)
	b.finish(1)
	return nil
}

// checkFailureRun pauses the bolt, or ends a run under --once, if too many tuples have failed in a row.
func (b *bolt) checkFailureRun() error {
	if !b.failures.TooLong() {
		return nil
	}
	again, err := b.failures.Pause(&b.schedule, "reload its code and try again", b.boltsFault())
	if err == nil {
		b.shut(true)
		b.stale, err = 0, b.restoreTimers(again)
		b.jobs, b.sent, b.steps, b.waitErr = slices.Concat(again, b.jobs), 0, b.steps+len(again), b.failures.PausedBy()
	}
	return err
}

func (b *bolt) boltsFault() error {
	return fmt.Errorf("too many tuples failed in a row, so the bolt is taken to be at fault, and %d stay unprocessed. "+
		"To skip bad tuples instead, raise the SDK's Reject. The last failure:\n%s", b.failures.Suspects(), b.failures.Last())
}
