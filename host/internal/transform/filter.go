// Package transform holds the built-ins that act on each tuple alone: filter, map and log.
package transform

import (
	"context"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/internal/expression"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// NewFilter returns the definition of a filter bolt.
func NewFilter() component.Definition { return new(filter) }

type filter struct {
	where *option.Value

	fields     carry.Fields
	conditions []*expression.Expression // By input.
}

func (*filter) Manual() component.Manual {
	return component.Manual{
		Summary: "Passes on the tuples that meet a condition.", Page: "transforms.md#filter",
		Example: `{"inputs": ["orders"], "with": {"where": "amount > 100 and shop != 'north'"}}`,
	}
}

func (f *filter) Declare(spec *option.Spec) {
	expression.Declare(spec, &f.where, "where", `The condition that a tuple must meet, such as "amount > 100".`).Required().Tolerate(nil)
}

func (f *filter) Plan(plan *component.Plan) {
	f.fields, f.conditions = carry.All(plan), nil
	plan.Revises = carry.Revises(plan)
	f.fields.Emit(plan)
	if f.where == nil {
		return
	}
	for _, input := range plan.Inputs {
		f.conditions = append(f.conditions, expression.Compile(plan.Reporter, f.where, input))
	}
}

func (f *filter) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &filterBolt{task, f.fields, clones(f.conditions)}, nil
}

func clones(expressions []*expression.Expression) (cloned []*expression.Expression) {
	for _, e := range expressions {
		cloned = append(cloned, e.Clone())
	}
	return cloned
}

type filterBolt struct {
	task       component.Task
	fields     carry.Fields
	conditions []*expression.Expression
}

func (b *filterBolt) Process(_ context.Context, in tuple.Batch) error {
	condition, out := b.conditions[in.Input], b.task.Output(0)
	component.Steps(b.task, &in, func(row int) error {
		condition.Load(&in, row, nil)
		holds, err := condition.Holds()
		if holds {
			b.fields.Copy(out, &in, row, row+1)
		}
		return err
	})
	return nil
}
