// Package proxy is the host's side of a plugin: a component that passes its calls to a process.
//
// A call's effects arrive whole, with its result, and the host keeps the state. So
// a call that a process did not finish can be made again in another, exactly.
package proxy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/multilang/internal/blame"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// New returns the definition of a "plugin" component.
func New() component.Definition { return new(definition) }

type definition struct {
	options process.Options
	with    *option.Value

	plan     *component.Plan
	command  process.Command
	children process.Spares[child] // The first also plans.
	planning wire.Plan
	outcome  wire.Outcome
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Runs a Go component in a process of its own.", Page: "go.md#plugins",
		Example: `{"plugin": "./stamp", "inputs": ["lines"], "with": {"text": "seen"}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	d.options.DeclareArgs(spec, "plugin", "The plugin's executable, or a list of a program and its arguments.")
	spec.Object(&d.with, "with", "The plugin's options.")
	d.options.Declare(spec)
}

func (d *definition) Prepare(ctx context.Context, plan *component.Plan, tasks int) (ok bool) {
	d.plan = plan
	if program := d.options.Args().Items[0]; isGoSource(program) {
		plan.Problem(program, fmt.Sprintf(`Name the executable that go build makes of it, or write ["go", "run", %s].`, program),
			"%s is Go source, not a program", program)
		return false
	}
	if d.command, ok = d.options.Command(plan); !ok {
		return false
	}
	var err error
	d.children, err = process.StartSpares(tasks, func(int) (*child, error) { return d.start(ctx) })
	if death := process.AsDeath(err); death != nil {
		d.report(death, "it cannot start", "A plugin is a Go program whose main calls plugin.Serve.\n")
	}
	return err == nil
}

func isGoSource(program *option.Value) bool {
	entries, _ := os.ReadDir(program.Path())
	hasSource := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" })
	return filepath.Ext(program.Text) == ".go" || hasSource && strings.Contains(program.Text, "/")
}

func (d *definition) start(ctx context.Context) (*child, error) {
	return start(ctx, d.command, d.plan.Settings.ProcessTimeout)
}

func (d *definition) report(death *process.Death, what, hint string) {
	d.plan.Problem(d.options.Args(), hint+death.Evidence(), "%s: the process %s", what, death.How)
}

func (d *definition) Plan(plan *component.Plan) {
	d.planning = wire.Plan{Plan: *plan}
	d.planning.Inputs = slices.Clone(plan.Inputs)
	result := d.consult(nil)
	if result == nil {
		plan.OutputsUnknown = true
		return
	}
	for _, p := range result.Problems {
		if p.Warning {
			plan.Warn(p.At, p.Hint, "%s", p.Message)
		} else {
			plan.Problem(p.At, p.Hint, "%s", p.Message)
		}
	}
	d.outcome = result.Outcome
	plan.Language = "Go"
	plan.OutputsHint = "Name its fields: call plan.Emit in the plugin's Plan."
	if d.outcome.Fill(plan); d.outcome.Reads {
		plan.Reads = func(path string) bool {
			result := d.consult(&wire.Request{Call: wire.CallReads, Path: path})
			return result != nil && result.Yes
		}
	}
	if plan.Declared != nil && !plan.OutputsUnknown && len(plan.Declared)+len(plan.Outputs) > 0 && !reflect.DeepEqual(plan.Declared, plan.Outputs) {
		hint := "It emits nothing."
		if len(plan.Outputs) > 0 {
			hint = "It emits " + strings.Join(plan.Outputs[0].Fields, ", ") + "."
		}
		plan.Problem(plan.At, hint, `"outputs" does not fit what the plugin emits`)
	}
}

// consult has the first child plan anew, or else answer question about its plan. It returns nil after reporting a failure.
func (d *definition) consult(question *wire.Request) (result *wire.Result) {
	ctx := context.Background()
	err := process.DespiteSignals(func() (err error) {
		c := d.children.Take(0)
		if c == nil {
			if c, err = d.start(ctx); err != nil {
				return err
			}
		}
		if question == nil || !c.planned {
			result, err = d.planIn(ctx, c)
		}
		if question != nil && err == nil {
			again := *question
			result, err = c.call(ctx, &again, nil)
		}
		if err != nil {
			return c.bury(err)
		}
		d.children[0] = c
		return nil
	})
	if err != nil {
		d.report(process.AsDeath(err), "it failed while the topology was being checked", "")
		return nil
	}
	return result
}

func (d *definition) planIn(ctx context.Context, c *child) (*wire.Result, error) {
	c.planned = true
	return c.call(ctx, &wire.Request{Call: wire.CallPlan, Plan: &d.planning, With: d.with}, nil)
}

func (d *definition) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	b := &bolt{supervisor: newSupervisor(d, task), failures: blame.Run[job]{Task: task, Plan: d.plan}}
	return b, b.openFirst(ctx)
}

func (d *definition) OpenSpout(ctx context.Context, task component.Task) (component.Spout, error) {
	s := &spout{supervisor: newSupervisor(d, task), wanted: true}
	return s, s.openFirst(ctx)
}

// Close ends the children that no task took.
func (d *definition) Close() error {
	d.children.End(func(c *child) { _, _ = c.close(nil) }) // It has no task, so it has nothing to lose.
	return nil
}
