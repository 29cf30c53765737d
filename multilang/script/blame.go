package script

import (
	"context"
	"fmt"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/blame"
	"github.com/topohost/topohost/multilang/internal/process"
)

// A feeder is what the bolts that stream have in common: a queue, and telling a bad tuple from a bad program.
type feeder struct {
	*definition
	queue
	task     component.Task
	schedule process.Schedule
	failures blame.Run[parcel]
	attempts int // That the first tuple has failed alone.
}

func newFeeder(d *definition, task component.Task) feeder {
	return feeder{definition: d, task: task, schedule: process.Schedule{Task: task}, failures: blame.Run[parcel]{Task: task, Plan: d.plan}}
}

func (b *feeder) Process(_ context.Context, in tuple.Batch) error {
	b.add(b.task, &b.encoder, in)
	return nil
}

// succeed removes the first n tuples.
func (b *feeder) succeed(n int) {
	b.drop(n)
	b.attempts = 0
	b.schedule.Forgive()
	b.failures.Succeed()
}

// failAlone counts a run that failed with only the first tuple, and reports whether that was its last attempt.
func (b *feeder) failAlone(ctx context.Context, f *failure) (last bool, err error) {
	if b.attempts++; b.attempts < b.plan.Settings.Attempts {
		return false, nil
	}
	if b.failures.Suspects() == 0 && b.failsOnNothing(ctx, f) {
		return true, b.blameProgram(fmt.Errorf("the program fails in the same way with no input at all, so the bolt is "+
			"taken to be at fault, and its tuples stay unprocessed. It %w", &f.Death))
	}
	return true, b.suspect(f)
}

func (b *feeder) failsOnNothing(ctx context.Context, f *failure) bool {
	again := b.execute(ctx, execution{task: b.task, take: b.layout.check, timeout: b.plan.Settings.ProcessTimeout})
	return again != nil && again.How == f.How && again.Stderr == f.Stderr
}

// suspect sets the first tuple aside.
func (b *feeder) suspect(f *failure) error {
	one, weight := b.parcels[0].slice(0, 1), blame.Light
	if f.hung || !b.failures.Proven() {
		weight = blame.Heavy
	}
	b.drop(1)
	b.failures.Suspect(component.Letter{In: one.in, Cause: "the program " + f.How, Detail: f.Evidence()}, one, weight)
	if b.attempts = 0; !b.failures.TooLong() {
		return nil
	}
	return b.blameProgram(fmt.Errorf("too many tuples failed in a row (topohost.failure.run), so the bolt is taken to be "+
		"at fault, and they stay unprocessed. The last failure:\n%s", b.failures.Last()))
}

// blameProgram ends a run under --once, and otherwise pauses the bolt.
func (b *feeder) blameProgram(fault error) error {
	again, err := b.failures.Pause(&b.schedule, "try again", fault)
	b.putBack(again)
	b.attempts = 0
	return err
}

func (b *feeder) Settle() error {
	b.failures.Settle()
	return nil
}
