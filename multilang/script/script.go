// Package script runs programs that know nothing of topohost: they read lines and write lines.
//
// Tuples reach a program only through its standard input. A bolt keeps each one until
// the program has succeeded with it, so bolts are exactly-once. A spout cannot ask its
// program for a line again, so it promises only what the program does.
package script

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/multilang/internal/keep"
	"github.com/topohost/topohost/multilang/internal/process"
)

// What one run of a program sees.
const (
	perBatch  = "batch"
	perLine   = "line"
	perRun    = "run"
	perWindow = "window"
)

const boltPerDoc = `Say in "with" what one run of the program sees, since a sum over arbitrary batches would be wrong:
  "per": "batch"  many lines, then the end of input; for programs that treat each line alone (awk, sed, jq, grep)
  "per": "line"   every line, as it comes, with one line out for each line in; for programs that are slow to start
  "per": "run"    all the input of a --once run; for programs that sort, count or add up
  "per": "window" the tuples of one closed window, from a "window" bolt`

// Register adds the runtime "script" to a catalog.
func Register(catalog component.Catalog) {
	catalog.Runtimes["script"] = func() component.Definition { return new(definition) }
}

type definition struct {
	options    process.Options
	with, keep *option.Value

	plan      *component.Plan
	command   process.Command
	per       string
	exitCodes []int
	encoder   encoder
	layout    layout
	kept      [][]int // By input.
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Runs a plain program that reads and prints lines.", Page: "scripts.md",
		Example: `{"script": ["grep", "ERROR"], "inputs": ["lines"], "with": {"per": "batch", "exit_codes": [0, 1]}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	d.options.DeclareArgs(spec, "script", "The program and its arguments.")
	d.options.Declare(spec)
	with := withShape(false)
	with.InSpout = new(withShape(true))
	spec.Object(&d.with, "with", "How the program is run, and the format of its lines.").Shaped(with)
	keep.Declare(spec, &d.keep)
}

func withShape(isSpout bool) option.Shape {
	return option.ObjectOf(func(spec *option.Spec) { new(definition).declareWith(spec, new(formatOptions), isSpout) })
}

func (d *definition) declareWith(spec *option.Spec, formats *formatOptions, isSpout bool) {
	if isSpout {
		spec.String(&d.per, "per", "Whether lines count as they are printed, or once the program has succeeded.").OneOf(perLine, perRun).
			Otherwise(`"run" under --once, else "line"`).More("See [spouts](scripts.md#spouts).")
	} else {
		spec.String(&d.per, "per", "What one run of the program sees.").Hint(boltPerDoc).Required().OneOf(perBatch, perLine, perRun, perWindow).
			More("That is [many lines, every line as it comes, all the input, or one closed window](scripts.md#what-one-run-sees).")
	}
	spec.Func("exit_codes", "The exit codes that mean success, such as [0, 1] for grep.", d.decodeExitCodes).
		Shaped(option.OneOrMore(option.WholeNumber(0, 255)).Called("list of numbers")).Otherwise("[0]")
	formats.declare(spec, isSpout)
}

func (d *definition) Plan(plan *component.Plan) {
	d.plan, d.exitCodes = plan, []int{0}
	plan.StateLayout = component.StateLayout{Kind: component.MsgpackLayout, Key: []string{"of"}}
	d.command, _ = d.options.Command(plan)
	plan.Language = d.command.Language()

	var spec option.Spec
	var formats formatOptions
	if d.declareWith(&spec, &formats, plan.IsSpout); plan.IsSpout {
		plan.Replays = "starts its program afresh in each run, and after a crash has only the lines that the program prints again"
	}
	if !spec.Decode(plan.Reporter, d.with, plan.At) || d.per == perWindow && !checkWindows(plan, d.with.Get("per")) {
		plan.OutputsUnknown = true
		return
	}
	if plan.Requests && (d.per == perBatch || d.per == perRun) {
		plan.Problem(d.with.Get("per"), `Use "per": "line", or "per": "window" after a "collect" bolt.`,
			`with "per": %q nothing says which request a line of output belongs to`, d.per)
	}
	if plan.Clustered && d.per == perRun && !plan.IsSpout && !plan.Requests {
		plan.Problem(d.with.Get("per"), `Use "per": "window" after a "window" bolt, or add up with "aggregate".`,
			`with "per": "run" it cannot run in a cluster, because the input that it holds stays on one host's disk`)
	}
	formats.windows = d.per == perWindow
	d.encoder, d.layout = formats.plan(plan)
	plan.Carried = d.planKeep()
	plan.Outputs = []component.Stream{{Name: component.DefaultStream, Fields: slices.Concat(plan.Carried, d.layout.fields)}}
	plan.Accumulates = !plan.IsSpout && !plan.Requests && d.per == perRun
	plan.Revises = d.per == perWindow && slices.ContainsFunc(plan.Inputs, func(in component.Input) bool { return in.Revises })

	switch {
	case plan.Parallelism == 1:
	case plan.IsSpout:
		plan.Problem(plan.At, `Remove "parallelism".`, "each of its %d tasks would print the same lines", plan.Parallelism)
	case d.per == perRun:
		plan.Problem(d.with.Get("per"), `Remove "parallelism".`, "one run cannot see all the input if %d tasks share it", plan.Parallelism)
	}
}

func (d *definition) decodeExitCodes(v *option.Value) error {
	items := []*option.Value{v}
	if v.Kind == option.List && len(v.Items) > 0 {
		items = v.Items
	}
	d.exitCodes = nil
	for _, item := range items {
		code, err := strconv.ParseUint(item.Text, 10, 8)
		if err != nil {
			return fmt.Errorf("must list at least one whole number from 0 to 255, not %s", item)
		}
		d.exitCodes = append(d.exitCodes, int(code))
	}
	return nil
}

// planKeep returns the names of the input fields that go in front of the program's.
func (d *definition) planKeep() (fields []string) {
	if d.per == perWindow {
		return d.planFront()
	}
	if d.keep != nil && !d.plan.IsSpout && d.per != perLine {
		d.plan.Problem(d.keep, `Use "per": "line", or send the fields through the program.`,
			`with "per": %q nothing says which input a line of output belongs to`, d.per)
		return nil
	}
	fields, d.kept = keep.Plan(d.plan, d.keep, component.Stream{Fields: d.layout.fields})
	return fields
}

// firstInput returns the first input that is known. If none is, nor are the outputs.
func firstInput(plan *component.Plan) component.Input {
	for _, input := range plan.Inputs {
		if !input.Unknown {
			return input
		}
	}
	plan.OutputsUnknown = true
	return component.Input{}
}

func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	if d.per == perRun {
		return openRunBolt(d, task)
	}
	if err := checkNothingHeld(task); err != nil {
		return nil, err
	}
	if d.per == perLine {
		return openLineBolt(d, task), nil
	}
	return openBatchBolt(d, task), nil
}
