package proxy

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

const (
	// deathWeight is how many of Settings.FailureRun a tuple that kills its process counts for, as with functions.
	deathWeight = 10
	// mostSingles is the largest batch that is tried again a tuple at a time. A larger one goes in pieces first.
	mostSingles = 256

	firstPause, longestPause = time.Second, 30 * time.Second
)

// blame tells a tuple that kills its process from a bolt that dies of any.
type blame struct {
	suspects []component.Letter // They become dead letters when another tuple succeeds.
	killers  int                // In a row, those that are dead letters by now included.
	pausedBy error
	pause    time.Duration
}

func (b *bolt) succeed() {
	if b.schedule.Forgive(); b.pausedBy != nil {
		_ = b.task.Waiting(nil) // Only a cause can make it fail.
	}
	_ = b.Settle()
	b.blame = blame{}
}

// Settle leaves the count of killers, so that deaths which come slowly also pause the bolt in the end.
func (b *bolt) Settle() error {
	if len(b.suspects) > 0 {
		for _, letter := range b.suspects {
			b.task.Reject(letter)
		}
		b.clearSuspects()
	}
	return nil
}

func (b *bolt) clearSuspects() {
	b.suspects = nil
	b.task.Doubt(0)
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
	if len(b.suspects) == 0 || b.killers*deathWeight < b.plan.Settings.FailureRun {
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
		b.suspects, b.killers = append(b.suspects, letter), b.killers+1
		b.task.Doubt(len(b.suspects))
	}
	b.dropHead()
	b.schedule.Forgive()
	return nil
}

// blameBolt ends a run under --once. In any other it puts the suspects back, and pauses.
func (b *bolt) blameBolt() error {
	fault := fmt.Errorf("too many tuples in a row killed its process, so the bolt is taken to be at fault, and %d stay unprocessed. "+
		"To skip bad tuples instead, reject them. The last failure:\n%s", len(b.suspects), b.suspects[len(b.suspects)-1].Describe(b.plan.Inputs))
	if b.task.Once() {
		return fault
	}
	var again []job
	for _, letter := range b.suspects {
		again = append(again, job{call: wire.CallProcess, in: letter.In, alone: true})
	}
	b.jobs, b.steps, b.killers = append(again, b.jobs...), b.steps+len(again), b.killers-len(again)
	b.clearSuspects()
	b.pausedBy = fmt.Errorf("paused, and will start the plugin again: %w", fault)
	b.pause = min(max(2*b.pause, firstPause), longestPause)
	b.schedule.RestartIn(b.pause)
	return nil
}
