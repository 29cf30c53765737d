package script

import (
	"context"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

const (
	// heavyFailure is the weight of a hang, which costs so much more, and of any failure before the first success.
	heavyFailure = 10

	firstPause   = time.Second
	longestPause = 30 * time.Second
)

// A feeder is what the bolts that stream have in common: a queue, and telling a bad
// tuple from a bad program. Failed tuples are held as suspects. A success turns them
// into dead letters, but a long run without one puts them back and pauses the bolt.
type feeder struct {
	*definition
	queue
	task     component.Task
	schedule process.Schedule

	attempts      int // That the first tuple has failed alone.
	suspects      []parcel
	letters       []component.Letter // One for each suspect.
	weight        int                // Of all failures since the last success.
	suspectWeight int                // The part of that which is not yet dead letters.
	hasSucceeded  bool

	pause    time.Duration
	pauseErr error
}

func newFeeder(d *definition, task component.Task) feeder {
	return feeder{definition: d, task: task, schedule: process.Schedule{Task: task}}
}

func (b *feeder) Process(_ context.Context, in tuple.Batch) error {
	b.add(b.task, &b.encoder, in)
	return nil
}

// succeed removes the first n tuples.
func (b *feeder) succeed(n int) {
	b.drop(n)
	b.hasSucceeded, b.attempts, b.weight, b.pause, b.pauseErr = true, 0, 0, 0, nil
	b.schedule.Forgive()
	b.rejectSuspects()
}

// failAlone counts a run that failed with only the first tuple, and reports whether that was its last attempt.
func (b *feeder) failAlone(ctx context.Context, f *failure) (last bool, err error) {
	if b.attempts++; b.attempts < b.plan.Settings.Attempts {
		return false, nil
	}
	if len(b.suspects) == 0 && b.failsOnNothing(ctx, f) {
		return true, b.blameProgram(fmt.Errorf("the program fails in the same way with no input at all, so the bolt is "+
			"taken to be at fault, and its tuples stay unprocessed. It %w", &f.Death))
	}
	return true, b.suspect(f)
}

func (b *feeder) failsOnNothing(ctx context.Context, f *failure) bool {
	again := b.execute(ctx, execution{take: b.layout.check, timeout: b.plan.Settings.ProcessTimeout})
	return again != nil && again.How == f.How && again.Stderr == f.Stderr
}

// suspect sets the first tuple aside.
func (b *feeder) suspect(f *failure) error {
	one, weight := b.parcels[0].slice(0, 1), 1
	if f.hung || !b.hasSucceeded {
		weight = heavyFailure
	}
	letter := component.Letter{In: one.in, Cause: "the program " + f.How, Detail: f.Evidence()}
	b.drop(1)
	b.suspects, b.letters = append(b.suspects, one), append(b.letters, letter)
	b.attempts, b.weight, b.suspectWeight = 0, b.weight+weight, b.suspectWeight+weight
	b.task.Doubt(len(b.suspects))
	if b.weight < b.plan.Settings.FailureRun {
		return nil
	}
	return b.blameProgram(fmt.Errorf("too many tuples failed in a row (topohost.failure.run), so the bolt is taken to be "+
		"at fault, and they stay unprocessed. The last failure:\n%s", letter.Describe(b.plan.Inputs)))
}

// blameProgram ends a run under --once, and otherwise pauses the bolt.
func (b *feeder) blameProgram(fault error) error {
	if b.task.Once() {
		return fault
	}
	b.putBack(b.suspects)
	// If they all fail again, the run of failures is as long as it is now.
	b.attempts, b.weight = 0, b.weight-b.suspectWeight
	b.clearSuspects()
	b.pause, b.pauseErr = min(max(2*b.pause, firstPause), longestPause), fmt.Errorf("paused, and will try again: %w", fault)
	b.schedule.RestartIn(b.pause)
	return nil
}

// Settle keeps the weight, so failures that come slowly also pause the bolt in the end.
func (b *feeder) Settle() error {
	b.rejectSuspects()
	return nil
}

func (b *feeder) rejectSuspects() {
	for _, letter := range b.letters {
		b.task.Reject(letter)
	}
	b.clearSuspects()
}

func (b *feeder) clearSuspects() {
	if len(b.suspects) > 0 {
		b.suspects, b.letters, b.suspectWeight = nil, nil, 0
		b.task.Doubt(0)
	}
}
