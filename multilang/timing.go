package multilang

import (
	"time"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

// takeTimedSteps is takeSteps, and charges the child's time for them.
func (b *bolt) takeTimedSteps(m message) error {
	stopwatch, before := b.child.stopwatch, b.steps
	areTuples := b.sent > 0 && !b.jobs[0].isTick && !b.jobs[0].isTimers
	err := b.takeSteps(m)
	tuples := 0
	if areTuples {
		tuples = max(0, before-b.steps)
	}
	if m.took == nil {
		stopwatch.Answered(m.arrival, tuples, b.sent)
		return err
	}
	stopwatch.Lap(m.arrival, tuples, b.sent)
	account := process.AccountOf(b.task)
	for times, left := m.took.Items(); left > 0; left-- {
		if v := times.Next(); v.Kind() == tuple.Int {
			nanoseconds, _ := v.Int()
			account.Executed(1, time.Duration(nanoseconds))
		}
	}
	return err
}
