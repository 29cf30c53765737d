package host_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// alarms sets a timer for each number, and emits the times of those that fire.
type alarms struct {
	timing component.Timing
	task   component.TimedTask
}

func (*alarms) Declare(*option.Spec) {}

func (a *alarms) Plan(plan *component.Plan) {
	plan.Emit("n")
	plan.Keyed, plan.Key, plan.Timing = true, []string{"n"}, &a.timing
}

func (*alarms) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &alarms{task: task.(component.TimedTask)}, nil
}

func (a *alarms) Process(_ context.Context, in tuple.Batch) error {
	for row := range in.Len() {
		n, _ := in.Value(row, 0).Int()
		a.task.Observe(tuple.Origin{}, n)
		a.task.SetTimer(component.Timer{At: n, Key: in.Key(nil, row, []int{0})})
	}
	return nil
}

func (a *alarms) Fire(_ context.Context, due []component.Timer) error {
	for _, timer := range due {
		_ = emit(a.task, timer.At)
	}
	return nil
}

func TestTimersWaitForTheWatermarkAcrossRuns(t *testing.T) {
	dir, timing := t.TempDir(), component.Timing{Field: "n", Lateness: 1500 * time.Millisecond, Idle: time.Hour}
	sink, seen := recorder()
	for i, tasks := range []string{"3", "1", "2"} {
		below := int64(2000 * (i + 1))
		must(t, open(t, dir, host.RunOptions{Once: true}, `"topohost.checkpoint.bytes": 4000, "topohost.state.cache.bytes": 20000`,
			`"alarms": {"use": "alarms", "parallelism": `+tasks+`, "inputs": ["numbers"]}, "sink": {"use": "sink", "inputs": ["alarms"]}`,
			definitions{"numbers": &numbers{below: below}, "alarms": &alarms{timing: timing}, "sink": sink}).Process(t.Context()))
		if got := slices.Sorted(slices.Values(seen[0])); !slices.Equal(got, upTo(below-1500)) {
			t.Fatalf("after %d numbers, %d timers have fired", below, len(got))
		}
	}
}

func TestTimersFollowTheClock(t *testing.T) {
	clock := &handClock{now: time.UnixMilli(0), alarms: map[chan time.Time]time.Time{}}
	fired := make(chan int64, 3)
	sink := &stepper{step: func(_ component.Task, n int64) error { fired <- n; return nil }}
	run := open(t, t.TempDir(), host.RunOptions{Clock: clock}, "",
		`"alarms": {"use": "alarms", "inputs": ["numbers"]}, "sink": {"use": "sink", "inputs": ["alarms"]}`,
		definitions{"numbers": &numbers{below: 3}, "alarms": &alarms{}, "sink": sink})
	ended := make(chan error)
	go func() { ended <- run.Process(t.Context()) }()
	for n := range int64(3) {
		if n > 0 {
			clock.ring(time.UnixMilli(n))
		}
		if got := <-fired; got != n || clock.Now().UnixMilli() != n {
			t.Errorf("timer %d fired at %s", got, clock.Now())
		}
	}
	run.Stop()
	must(t, <-ended)
}
