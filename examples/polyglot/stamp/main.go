// Command stamp is a plugin: a bolt that passes its input on unchanged and adds one field.
package main

import (
	"context"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/plugin"
)

func main() { plugin.Serve(func() component.Definition { return new(stamp) }) }

type stamp struct{ field, text string }

var _ component.BoltDefinition = (*stamp)(nil)

func (s *stamp) Declare(spec *option.Spec) {
	spec.String(&s.field, "field", "The name of the field to add.").Default("stamp")
	spec.String(&s.text, "text", "What to put in it.").Default("go")
}

func (s *stamp) Plan(plan *component.Plan) {
	var fields []string
	for _, input := range plan.Inputs {
		if fields == nil {
			fields = input.Fields
		} else if !input.Unknown && !slices.Equal(input.Fields, fields) {
			plan.Problem(plan.At, "Give each input a bolt of its own.", "its inputs have different fields")
		}
	}
	plan.OutputsUnknown = fields == nil
	plan.Emit(append(slices.Clone(fields), s.field)...)
}

func (s *stamp) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &bolt{task: task, text: []byte(s.text)}, nil
}

type bolt struct {
	task component.Task
	text []byte
}

func (b *bolt) Process(_ context.Context, in tuple.Batch) error {
	out := b.task.Output(0)
	for row := range in.Len() {
		for field := range in.Width() {
			out.Value(in.Value(row, field))
		}
		out.Text(b.text)
		out.End(in.Origin(row))
	}
	return nil
}
