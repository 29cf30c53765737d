package multilang

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/blame"
	"github.com/topohost/topohost/multilang/internal/keep"
	"github.com/topohost/topohost/multilang/internal/process"
)

// A function is a component written as a function, which an SDK runs.
type function struct {
	language *language

	target, with, keep, args *option.Value
	interpreter              *option.Value
	options                  process.Options
	serializer               string
	concurrency              int
	concurrencyGiven         *option.Value
	keeping
	frameName string // It stands for one whose parameter of this name takes a frame, to be bound.
	isTimer   bool   // It stands for another's timer function, to be bound.

	launcher
	children    process.Spares[child] // Started to describe the function, and waiting for their tasks.
	description description
	reloader    *reloader // Nil unless it is watched.

	streams    []component.Stream // With only the fields that the function gives.
	keptFields []string
	bindings   []binding // By input. A spout has one, for its options.
	opening    opening
}

// A description is what a child says of its function.
type description struct {
	Role        string       `msgpack:"role"`
	Parameters  []parameter  `msgpack:"parameters"`
	Streams     []wireStream `msgpack:"streams"`
	Ticks       bool         `msgpack:"ticks"`
	TickSeconds float64      `msgpack:"tick_seconds"`
	// Keeps says that the child can take state and positions.
	Keeps bool              `msgpack:"keeps"`
	Timer *timerDescription `msgpack:"timer"`
	// SetUp is given for a class, whose one instance is the function.
	SetUp *setUpDescription `msgpack:"set_up"`

	// Vectorised says that every call takes a batch, whatever the parameters say, of up to MostRows if that is given.
	Vectorised bool `msgpack:"vectorised"`
	MostRows   int  `msgpack:"most_rows"`
	// Async says that calls can overlap, by default Concurrency of them.
	Async       bool `msgpack:"async"`
	Concurrency int  `msgpack:"concurrency"`
}

type timerDescription struct {
	Name       string      `msgpack:"name"`
	Parameters []parameter `msgpack:"parameters"`
}

type wireStream struct {
	Name   string   `msgpack:"name"`
	Fields []string `msgpack:"fields"`
}

// An opening tells a child how its function is to be called.
type opening struct {
	Command   string       `msgpack:"command"`
	Role      string       `msgpack:"role"`
	Inputs    []binding    `msgpack:"inputs"`
	Streams   []wireStream `msgpack:"streams"`
	Predicate bool         `msgpack:"predicate"`
	Attempts  int          `msgpack:"attempts"`
	HasKept   bool         `msgpack:"has_kept,omitempty"`

	Concurrency int     `msgpack:"concurrency,omitempty"`
	Timeout     float64 `msgpack:"timeout,omitempty"` // In seconds, for one of several calls.

	SetUp    *binding           `msgpack:"set_up,omitempty"`
	Keyed    bool               `msgpack:"keyed,omitempty"`
	Timer    *binding           `msgpack:"timer,omitempty"`
	Expire   int64              `msgpack:"expire,omitempty"` // In milliseconds.
	Position msgpack.RawMessage `msgpack:"position,omitempty"`
}

func (f *function) Declare(spec *option.Spec) {
	spec.Name(&f.target, f.language.key, "The function, as FILE:FUNCTION or module:FUNCTION.").Required()
	spec.Name(&f.interpreter, "interpreter", "The program that runs it: a path, an environment's folder, or a name on PATH.")
	f.declareCalling(spec)
}

// declareCalling lists the keys that say how the function is run and called.
func (f *function) declareCalling(spec *option.Spec) {
	spec.Object(&f.with, "with", "Values for the function's parameters.")
	spec.Object(&f.args, "args", "The input field for each parameter whose name is not that of its field.")
	keep.Declare(spec, &f.keep)
	spec.Int(&f.concurrency, 1, maxConcurrency, "concurrency", "How many calls of an async function each task has under way.").
		Note(&f.concurrencyGiven)
	f.options.Declare(spec)
	f.declareKeeping(spec)
	spec.String(&f.serializer, "serializer", "The encoding on the pipes; by default the fastest that is installed.").
		OneOf(string(msgpackCodec), string(jsonCodec))
}

// Prepare starts every task's child now, so that a slow import is paid for once.
func (f *function) Prepare(ctx context.Context, plan *component.Plan, tasks int) bool {
	if !f.prepareLauncher(plan) {
		return false
	}
	var err error
	started := time.Now()
	f.children, err = process.StartSpares(tasks, func(index int) (*child, error) { return f.start(ctx, index) })
	if d := process.AsDeath(err); d != nil {
		plan.Problem(f.target, d.Evidence(), "it cannot start: the process %s", d.How)
	} else if err == nil {
		if f.description = f.children[0].description; f.watcher != nil {
			f.reloader = newReloader(f, started)
		}
	}
	return err == nil
}

func (f *function) prepareLauncher(plan *component.Plan) bool {
	f.launcher = launcher{plan: plan, watcher: f.watcher, codecs: []codec{msgpackCodec, jsonCodec}}
	if f.serializer != "" {
		f.codecs = []codec{codec(f.serializer)}
	}
	var ok bool
	f.command, ok = f.options.Command(plan)
	return ok && (f.command.Args != nil || f.language.complete(&f.command, plan, f.target, f.interpreter))
}

func (f *function) Plan(plan *component.Plan) {
	role := "bolt"
	if plan.IsSpout {
		role = "spout"
		plan.Replays = "starts its function afresh after a restart"
	}
	if declared := f.description.Role; declared != "" && declared != role {
		plan.Problem(f.target, fmt.Sprintf(`Move it under "%ss", or change its declaration.`, declared), "this function is a %s", declared)
		plan.OutputsUnknown = true
		return
	}
	plan.Addresses, plan.OutputsHint, f.bindings = true, f.language.outputsHint(plan.Name, role), nil
	plan.Language = cmp.Or(f.language.name, f.command.Language())
	f.planOutputs(plan)
	f.planTicks(plan)
	f.planKeeping(plan)
	plan.Carried = f.carried(plan)
	f.bind(plan)
	f.opening = opening{
		Command: "open", Role: role, Inputs: f.bindings, Streams: []wireStream{}, Attempts: plan.Settings.Attempts,
		SetUp: f.bindSetUp(plan), HasKept: len(f.keptFields) > 0,
	}
	if plan.Requests { // Each emit must be traced to its tuple, as for kept fields, and a caller waits for no retry.
		f.opening.HasKept, f.opening.Attempts = true, 0
	}
	f.planConcurrency(plan)
	if plan.Keyed {
		f.opening.Keyed, f.opening.Timer, f.opening.Expire = true, f.bindKeys(plan), f.expire.Milliseconds()
	}
	for _, stream := range f.streams {
		if len(stream.Fields) == 0 {
			f.opening.Predicate = true
		} else {
			f.opening.Streams = append(f.opening.Streams, wireStream(stream))
		}
	}
}

func (f *function) planOutputs(plan *component.Plan) {
	if f.streams = plan.Declared; f.streams == nil {
		for _, stream := range f.description.Streams {
			f.streams = append(f.streams, component.Stream(stream))
		}
	}
	if plan.IsSpout && len(f.streams) == 0 {
		plan.Problem(plan.At, plan.OutputsHint, "it does not say what it emits")
		plan.OutputsUnknown = true
	}
	if f.keep != nil && !plan.IsSpout && len(f.streams) == 0 {
		f.streams = []component.Stream{{Name: component.DefaultStream}} // A predicate.
	}
	f.keptFields, _ = keep.Plan(plan, f.keep, f.streams...)
	for _, stream := range f.streams {
		plan.Outputs = append(plan.Outputs, component.Stream{Name: stream.Name, Fields: slices.Concat(f.keptFields, stream.Fields)})
	}
}

func (f *function) planTicks(plan *component.Plan) {
	if !f.description.Ticks || plan.IsSpout {
		return
	}
	if plan.Tick = plan.Settings.Tick; plan.Tick == 0 {
		plan.Tick = time.Duration(f.description.TickSeconds * float64(time.Second))
	}
	if plan.Tick < time.Millisecond {
		plan.Problem(f.target, `Give "seconds" where its tick is declared, or set "topology.tick.tuple.freq.secs" in "config".`,
			"nothing says how often it ticks")
	}
}

// carried returns the kept fields that every emit has. That of a tick has none of them, and that of a timer only the key.
func (f *function) carried(plan *component.Plan) []string {
	carried := slices.Clone(f.keptFields)
	for i, field := range carried {
		if f.description.Ticks || f.description.Timer != nil && !slices.Contains(plan.Key, field) {
			carried[i] = ""
		}
	}
	return carried
}

// name returns the function's own name.
func (f *function) name() string { return f.target.Text[targetColon(f.target.Text)+1:] }

func (f *function) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	b := &bolt{supervisor: newSupervisor(f, task, nil), reader: newStepReader(f, task), failures: blame.Run[job]{Task: task, Plan: f.plan}}
	if b.window = widestWindow; f.plan.Timing != nil {
		b.timed = task.(component.TimedTask)
	}
	if slices.ContainsFunc(f.bindings, func(b binding) bool { return b.Vectorised }) {
		b.gatherer = &gatherer{limit: 1}
	}
	return b, b.begin(ctx)
}

func (f *function) OpenSpout(ctx context.Context, task component.Task) (component.Spout, error) {
	position, err := f.storedPosition(task)
	if err != nil {
		return nil, err
	}
	s := &spout{
		supervisor: newSupervisor(f, task, position), reader: newStepReader(f, task), source: &tuple.Source{Spout: f.plan.Name, Task: task.Index()},
	}
	return s, s.begin(ctx)
}

// Close ends the children that no task took.
func (f *function) Close() error {
	if f.reloader != nil {
		f.reloader.close()
	}
	f.children.End(func(c *child) { c.end(0) })
	return nil
}
