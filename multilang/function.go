package multilang

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/blame"
	"github.com/topohost/topohost/multilang/internal/process"
)

// A function is a component written as a function, which an SDK runs.
type function struct {
	language *language

	target, with, keep, args *option.Value
	options                  process.Options
	serializer               string

	launcher
	children    []*child // Started to describe the function, and waiting for their tasks.
	description description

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
}

func (f *function) Declare(spec *option.Spec) {
	spec.Name(&f.target, f.language.key, "The function, as FILE:FUNCTION or module:FUNCTION.").Required()
	f.declareCalling(spec)
}

// declareCalling lists the keys that say how the function is run and called.
func (f *function) declareCalling(spec *option.Spec) {
	spec.Object(&f.with, "with", "Values for the function's parameters.")
	spec.Object(&f.args, "args", "The input field for each parameter whose name is not that of its field.")
	spec.Func("keep", `The input fields to put in front of the outputs, or "*" for all.`, func(v *option.Value) error {
		f.keep = v
		_, err := v.Names()
		return err
	})
	f.options.Declare(spec)
	spec.String(&f.serializer, "serializer", "The encoding on the pipes; by default the fastest that is installed.").
		OneOf(string(msgpackCodec), string(jsonCodec))
}

// Prepare starts every task's child now, so that a slow import is paid for once.
func (f *function) Prepare(ctx context.Context, plan *component.Plan, tasks int) bool {
	if !f.prepareLauncher(plan) {
		return false
	}
	f.children = make([]*child, max(tasks, 1))
	errs := make([]error, len(f.children))
	var all sync.WaitGroup
	for i := range f.children {
		all.Go(func() { f.children[i], errs[i] = f.startFirst(ctx, i) })
	}
	all.Wait()
	if err := errors.Join(errs...); err != nil {
		var d *process.Death
		if errors.As(err, &d) {
			plan.Problem(f.target, d.Evidence(), "it cannot start: the process %s", d.How)
		}
		return false
	}
	f.description = f.children[0].description
	return true
}

// startFirst tries again after a signal, which may have been nothing to do with the code.
func (f *function) startFirst(ctx context.Context, index int) (*child, error) {
	for attempt := 1; ; attempt++ {
		c, err := f.start(ctx, index)
		if d := (*process.Death)(nil); !errors.As(err, &d) || !d.Signalled || attempt == process.StartAttempts {
			return c, err
		}
	}
}

func (f *function) prepareLauncher(plan *component.Plan) bool {
	f.launcher = launcher{plan: plan, codecs: []codec{msgpackCodec, jsonCodec}}
	if f.serializer != "" {
		f.codecs = []codec{codec(f.serializer)}
	}
	var ok bool
	f.command, ok = f.options.Command(plan)
	return ok && (f.command.Args != nil || f.language.complete(&f.command, plan, f.target))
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
	plan.Addresses, f.bindings = true, nil
	f.planOutputs(plan)
	f.planTicks(plan)
	f.bind(plan)
	f.opening = opening{
		Command: "open", Role: role, Inputs: f.bindings, Streams: []wireStream{}, Attempts: plan.Settings.Attempts,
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
		plan.Problem(plan.At, `Name its fields: add "outputs": ["…"], or "emits" to its declaration.`, "it does not say what it emits")
		plan.OutputsUnknown = true
	}
	if f.keep != nil && plan.IsSpout {
		plan.Problem(f.keep, "", "a spout has no input fields to keep")
	} else if f.keep != nil {
		f.planKeep(plan)
	}
	for _, stream := range f.streams {
		plan.Outputs = append(plan.Outputs, component.Stream{Name: stream.Name, Fields: slices.Concat(f.keptFields, stream.Fields)})
	}
}

func (f *function) planKeep(plan *component.Plan) {
	if len(f.streams) == 0 {
		f.streams = []component.Stream{{Name: component.DefaultStream}} // A predicate.
	}
	names, _ := f.keep.Names()
	if f.keep.Text == "*" {
		names = nil
		first := slices.IndexFunc(plan.Inputs, func(in component.Input) bool { return !in.Unknown })
		if first < 0 {
			plan.OutputsUnknown = true
			return
		}
		// An output takes the place of an input field with its name.
		for _, field := range plan.Inputs[first].Fields {
			if !slices.ContainsFunc(f.streams, func(s component.Stream) bool { return slices.Contains(s.Fields, field) }) {
				names = append(names, f.keep.Part(field))
			}
		}
	}
	plan.Positions("it keeps", names...)
	f.keptFields = option.Texts(names)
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

// name returns the function's own name.
func (f *function) name() string { return f.target.Text[targetColon(f.target.Text)+1:] }

func (f *function) takeChild(index int) *child {
	c := f.children[index]
	f.children[index] = nil
	return c
}

func (f *function) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &bolt{supervisor: newSupervisor(f, task), reader: newStepReader(f, task), failures: blame.Run[job]{Task: task, Plan: f.plan}}, nil
}

func (f *function) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	return &spout{
		supervisor: newSupervisor(f, task), reader: newStepReader(f, task), source: &tuple.Source{Spout: f.plan.Name},
	}, nil
}

// Close ends the children that no task took.
func (f *function) Close() error {
	for i := range f.children {
		if c := f.takeChild(i); c != nil {
			c.end(0)
		}
	}
	return nil
}
