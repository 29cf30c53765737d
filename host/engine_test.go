package host_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// numbers is a spout of (n, n mod 10) that keeps its position, with the odd ones on a stream of their own if split.
type numbers struct {
	below   int64
	split   bool
	address func(n int64) int
	padding []byte
	emitted atomic.Int64
	task    component.Task
}

func (*numbers) Declare(*option.Spec) {}

func (s *numbers) Plan(plan *component.Plan) {
	fields := []string{"n", "digit", "padding"}
	plan.Outputs, plan.Addresses = []component.Stream{{Name: "default", Fields: fields}, {Name: "odd", Fields: fields}}, true
}

func (s *numbers) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	s.task = task
	return s, nil
}

func (s *numbers) Next(_ context.Context, limit int) (component.Flow, error) {
	key := tuple.TextKey("position")
	stored, err := s.task.State().Get(key)
	var n int64
	if stored != nil {
		n, _ = tuple.Value(stored).Int()
	}
	if n == s.below || s.task.Stopping() || err != nil {
		return component.Done, err
	}
	for end := min(s.below, n+int64(min(limit, 100))); n < end; n++ {
		stream, taskID := 0, 0
		if s.split {
			stream = int(n % 2)
		} else if s.address != nil {
			taskID = s.address(n)
		}
		out, err := s.task.OutputTo(stream, taskID)
		if err != nil {
			return 0, err
		}
		out.Int(n)
		out.Int(n % 10)
		out.Text(s.padding)
		out.End(tuple.Origin{})
		s.emitted.Add(1)
	}
	return component.More, s.task.State().Set(key, tuple.AppendInt(nil, n))
}

// stepper is a bolt that runs a function as a step for the first field of each tuple.
type stepper struct {
	step  func(task component.Task, n int64) error
	tick  func()
	crash func() error // Ends the run if it returns an error.
}

type stepperTask struct {
	*stepper
	task component.Task
}

func (*stepper) Declare(*option.Spec) {}

func (*stepper) Plan(plan *component.Plan) {
	plan.Emit("n")
	plan.Tick = plan.Settings.Tick
}

func (s *stepper) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return stepperTask{s, task}, nil
}

func (s stepperTask) Process(_ context.Context, in tuple.Batch) error {
	component.Steps(s.task, &in, func(row int) error {
		n, _ := in.Value(row, 0).Int()
		return s.step(s.task, n)
	})
	if s.crash != nil {
		return s.crash()
	}
	return nil
}

func (s stepperTask) Tick(context.Context) error {
	s.tick()
	return nil
}

func emit(task component.Task, n int64) error {
	task.Output(0).Int(n)
	task.Output(0).End(tuple.Origin{})
	return nil
}

// recorder returns a bolt that notes what each of up to four tasks gets.
func recorder() (*stepper, *[4][]int64) {
	var seen [4][]int64
	return &stepper{step: func(task component.Task, n int64) error {
		seen[task.Index()] = append(seen[task.Index()], n)
		return nil
	}}, &seen
}

type definitions map[string]component.Definition

// open runs the spout "numbers" and the given bolts, each as the built-in of its name.
func open(t *testing.T, dir string, o host.RunOptions, config, bolts string, all definitions) *host.Run {
	t.Helper()
	file := host.File{Path: filepath.Join(dir, "topology.json")}
	file.Catalog.Builtins = map[string]func() component.Definition{}
	for name, definition := range all {
		file.Catalog.Builtins[name] = func() component.Definition { return definition }
	}
	text := fmt.Sprintf(`{"name": "test", "config": {%s}, "spouts": {"numbers": {"use": "numbers"}}, "bolts": {%s}}`, config, bolts)
	must(t, os.WriteFile(file.Path, []byte(text), 0o666))
	o.Log = slog.New(slog.DiscardHandler)
	run, err := file.Open(t.Context(), o)
	must(t, err)
	return run
}

func runOnce(t *testing.T, bolts string, all definitions) {
	t.Helper()
	must(t, open(t, t.TempDir(), host.RunOptions{Once: true}, "", bolts, all).Process(t.Context()))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func upTo(below int64) (all []int64) {
	for n := range below {
		all = append(all, n)
	}
	return all
}

func TestGroupings(t *testing.T) {
	const total = 4000
	tasksWithDigit := func(seen *[4][]int64, digit int64) (tasks int) {
		for _, got := range seen {
			if slices.ContainsFunc(got, func(n int64) bool { return n%10 == digit }) {
				tasks++
			}
		}
		return tasks
	}
	everyTaskHasSome := func(seen *[4][]int64) bool {
		return !slices.ContainsFunc(seen[:], func(got []int64) bool { return len(got) == 0 })
	}
	widestKeyHas := func(tasks int) func(*[4][]int64) bool {
		return func(seen *[4][]int64) bool {
			widest := 0
			for digit := range int64(10) {
				widest = max(widest, tasksWithDigit(seen, digit))
			}
			return widest == tasks && len(seen[0]) < total
		}
	}
	for grouping, holds := range map[string]func(seen *[4][]int64) bool{
		"shuffle": everyTaskHasSome, "local-or-shuffle": everyTaskHasSome, "none": everyTaskHasSome,
		"fields": widestKeyHas(1), "partial-key": widestKeyHas(2),
		"global": func(seen *[4][]int64) bool { return len(seen[0]) == total },
		"all":    func(seen *[4][]int64) bool { return slices.Equal(seen[3], upTo(total)) },
		"direct": func(seen *[4][]int64) bool { return slices.Equal(seen[0], upTo(total/4)) },
	} {
		t.Run(grouping, func(t *testing.T) {
			spout, fields, copies := &numbers{below: total}, "", 1
			switch grouping {
			case "fields", "partial-key":
				fields = `"digit"`
			case "direct":
				spout.address = func(n int64) int { return 1 + int(4*n/total) } // "bolt" sorts first, so it has tasks 1 to 4.
			case "all":
				copies = 4
			}
			bolt, seen := recorder()
			runOnce(t, fmt.Sprintf(`"bolt": {"use": "bolt", "parallelism": 4, "inputs": [{"from": "numbers", "grouping": %q, "fields": [%s]}]}`,
				grouping, fields), definitions{"numbers": spout, "bolt": bolt})
			got := slices.Sorted(slices.Values(slices.Concat(seen[:]...)))
			if len(got) != copies*total || !slices.Equal(slices.Compact(got), upTo(total)) {
				t.Errorf("%d tuples arrived", len(got))
			}
			if !holds(seen) || slices.ContainsFunc(seen[:], func(got []int64) bool { return !slices.IsSorted(got) }) {
				t.Errorf("the tasks got %d, %d, %d and %d tuples, wrongly shared or out of order", len(seen[0]), len(seen[1]), len(seen[2]), len(seen[3]))
			}
		})
	}
}

func TestOrderHoldsAcrossStreams(t *testing.T) {
	bolt, seen := recorder()
	runOnce(t, `"bolt": {"use": "bolt", "inputs": ["numbers", {"from": "numbers", "stream": "odd"}]}`,
		definitions{"numbers": &numbers{below: 1000, split: true}, "bolt": bolt})
	if !slices.Equal(seen[0], upTo(1000)) {
		t.Errorf("got %v", seen[0])
	}
}

// add adds n to a sum in the task's state.
func add(task component.Task, n int64) (sum int64, err error) {
	key := tuple.TextKey("sum")
	if stored, err := task.State().Get(key); err != nil {
		return 0, err
	} else if stored != nil {
		sum, _ = tuple.Value(stored).Int()
	}
	return sum + n, task.State().Set(key, tuple.AppendInt(nil, sum+n))
}

func TestAFailedStepChangesAndEmitsNothing(t *testing.T) {
	sums := &stepper{step: func(task component.Task, n int64) error {
		sum, err := add(task, n)
		if err = errors.Join(err, emit(task, sum)); n%2 == 1 {
			return errors.New("odd")
		}
		return err
	}}
	bolt, seen := recorder()
	runOnce(t, `"sums": {"use": "sums", "inputs": ["numbers"]}, "bolt": {"use": "bolt", "inputs": ["sums"]}`,
		definitions{"numbers": &numbers{below: 9}, "sums": sums, "bolt": bolt})
	if want := []int64{0, 2, 6, 12, 20}; !slices.Equal(seen[0], want) {
		t.Errorf("got %v, want %v", seen[0], want)
	}
}

func TestBarriersAlignWherePathsMeet(t *testing.T) {
	const total = 30_000
	dir := t.TempDir()
	slow := &stepper{step: func(task component.Task, n int64) error {
		if n%200 == 0 {
			time.Sleep(time.Millisecond)
		}
		return emit(task, n)
	}}
	var sum int64
	for failures, finished := 0, false; !finished; failures++ {
		var run *host.Run
		meet := &stepper{step: func(task component.Task, n int64) (err error) { sum, err = add(task, n); return err }}
		meet.crash = func() error {
			if run.Status().Checkpoints >= 2 && failures < 10 {
				return errors.New("crash")
			}
			return nil
		}
		run = open(t, dir, host.RunOptions{Once: true}, `"topohost.checkpoint.secs": 0.001`,
			`"slow": {"use": "slow", "parallelism": 2, "inputs": ["numbers"]}, "meet": {"use": "meet", "inputs": ["numbers", "slow"]}`,
			definitions{"numbers": &numbers{below: total, padding: make([]byte, 4000)}, "slow": slow, "meet": meet})
		err := run.Process(t.Context())
		if finished = err == nil; finished && failures == 0 || !finished && !strings.Contains(err.Error(), "crash") {
			t.Fatalf("run %d ended with %v", failures, err)
		}
	}
	if want := int64(total * (total - 1)); sum != want {
		t.Errorf("the sum is %d, want %d", sum, want)
	}
}

func TestBackpressureReachesTheSpout(t *testing.T) {
	const total, paddingBytes = 30_000, 10_000
	spout := &numbers{below: total, padding: make([]byte, paddingBytes)}
	var furthestAhead int64
	last := &stepper{step: func(_ component.Task, n int64) error {
		if furthestAhead = max(furthestAhead, spout.emitted.Load()-n); n%5000 == 4999 {
			time.Sleep(50 * time.Millisecond) // Long enough for an unchecked spout to run far ahead.
		}
		return nil
	}}
	runOnce(t, `"last": {"use": "last", "inputs": ["numbers"]}`, definitions{"numbers": spout, "last": last})
	if furthestAhead*paddingBytes > 8<<20 {
		t.Errorf("the spout got %d tuples ahead", furthestAhead)
	}
}

// A handClock moves only when told to.
type handClock struct {
	sync.Mutex
	now    time.Time
	alarms map[chan time.Time]time.Time
}

func (c *handClock) Now() time.Time {
	c.Lock()
	defer c.Unlock()
	return c.now
}

func (c *handClock) After(d time.Duration) <-chan time.Time {
	c.Lock()
	defer c.Unlock()
	alarm := make(chan time.Time, 1)
	c.alarms[alarm] = c.now.Add(d)
	return alarm
}

// ring moves to the given time, once something is waiting for it.
func (c *handClock) ring(at time.Time) {
	for rung := false; !rung; time.Sleep(time.Millisecond) {
		c.Lock()
		for alarm, due := range c.alarms {
			if due.Equal(at) {
				c.now, rung = at, true
				alarm <- at
				delete(c.alarms, alarm)
			}
		}
		c.Unlock()
	}
}

func TestTicksFollowTheClock(t *testing.T) {
	start := time.Unix(0, 0)
	clock := &handClock{now: start, alarms: map[chan time.Time]time.Time{}}
	ticks := make(chan time.Time, 10)
	bolt := &stepper{tick: func() { ticks <- clock.Now() }}
	run := open(t, t.TempDir(), host.RunOptions{Clock: clock}, `"topology.tick.tuple.freq.secs": 3600`,
		`"bolt": {"use": "bolt", "inputs": ["numbers"]}`, definitions{"numbers": &numbers{}, "bolt": bolt})
	ended := make(chan error)
	go func() { ended <- run.Process(t.Context()) }()
	for hour := range time.Duration(3) {
		due := start.Add((hour + 1) * time.Hour)
		if clock.ring(due); !(<-ticks).Equal(due) {
			t.Errorf("there was no tick at %s", due)
		}
	}
	run.Stop()
	if must(t, <-ended); len(ticks) != 1 || run.Status().Checkpoints != 1 {
		t.Errorf("the end brought %d ticks, and the idle run %d checkpoints; want one of each", len(ticks), run.Status().Checkpoints)
	}
}
