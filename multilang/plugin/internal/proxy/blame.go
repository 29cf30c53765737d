package proxy

import (
	"fmt"
	"math"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/blame"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// mostSingles is the largest batch that is tried again a tuple at a time. A larger one goes in pieces first.
const mostSingles = 256

func (b *bolt) succeed() {
	if b.schedule.Forgive(); b.failures.PausedBy() != nil {
		_ = b.task.Waiting(nil) // Only a cause can make it fail.
	}
	b.failures.Succeed()
}

func (b *bolt) Settle() error {
	b.failures.Settle()
	return nil
}

// recoverFrom decides what a child's death says about the calls that it had.
func (b *bolt) recoverFrom(cause error) error {
	had := b.jobs[:b.inFlight]
	death := b.lose(cause)
	// The result of one call can be lost when the next kills the child, so only a call that was alone is blamed.
	if len(had) == 1 && had[0].steps() == 1 {
		if err := b.blameHead(death); err != nil {
			return err
		}
	} else {
		b.jobs = slices.Concat(split(had), b.jobs[len(had):])
	}
	b.schedule.RestartAfter(death)
	if !b.failures.TooLong() {
		return nil
	}
	return b.blameBolt()
}

func split(jobs []job) (pieces []job) {
	for _, j := range jobs {
		rows, size := j.in.Len(), 1
		if j.alone = true; rows <= 1 {
			pieces = append(pieces, j)
			continue
		} else if rows > mostSingles {
			size = int(math.Sqrt(float64(rows)))
		}
		for start := 0; start < rows; start += size {
			pieces = append(pieces, job{call: j.call, in: j.in.Slice(start, min(start+size, rows)), alone: true})
		}
	}
	return pieces
}

func (b *bolt) blameHead(death *process.Death) error {
	head := &b.jobs[0]
	if head.alone, head.deaths = true, head.deaths+1; head.deaths < b.plan.Settings.Attempts {
		return nil
	}
	letter := component.Letter{In: head.in, Cause: "the process " + death.How, Detail: death.Evidence()}
	switch head.call {
	case wire.CallFinish:
		return fmt.Errorf("its process ended %d times in Finish; the last time it %w", head.deaths, death)
	case wire.CallTick:
		letter.Cause = "on a tick: " + letter.Cause
		b.task.Reject(letter)
	default:
		b.failures.Suspect(letter, job{call: wire.CallProcess, in: head.in, alone: true}, blame.Heavy)
	}
	b.dropHead()
	b.schedule.Forgive()
	return nil
}

// blameBolt ends a run under --once. In any other it puts the suspects back, and pauses.
func (b *bolt) blameBolt() error {
	fault := fmt.Errorf("too many tuples in a row killed its process, so the bolt is taken to be at fault, and %d stay unprocessed. "+
		"To skip bad tuples instead, reject them. The last failure:\n%s", b.failures.Suspects(), b.failures.Last())
	again, err := b.failures.Pause(&b.schedule, "start the plugin again", fault)
	b.jobs, b.steps = append(again, b.jobs...), b.steps+len(again)
	return err
}
