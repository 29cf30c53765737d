package plugin_test

import (
	"bytes"
	"context"
	"fmt"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/plugin"
)

// shout emits a field of text in capitals.
type shout struct {
	field *option.Value
	at    [][]int // The field's position in each input.
}

func (s *shout) Declare(spec *option.Spec) {
	spec.Name(&s.field, "field", "The field to shout.").Default("line")
}

func (s *shout) Plan(plan *component.Plan) {
	s.at = plan.Positions("it shouts", s.field)
	plan.Emit("shouted")
}

func (s *shout) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &shoutTask{s, task}, nil
}

type shoutTask struct {
	*shout
	task component.Task
}

func (s *shoutTask) Process(_ context.Context, in tuple.Batch) error {
	component.Steps(s.task, &in, func(row int) error {
		value := in.Value(row, s.at[in.Input][0])
		if value.Kind() != tuple.Text {
			return fmt.Errorf("%s is not text", value) // The tuple becomes a dead letter.
		}
		out := s.task.Output(0)
		out.Text(bytes.ToUpper(value.Content()))
		out.End(in.Origin(row))
		return nil
	})
	return nil
}

// This is the whole of a plugin's main. A topology runs it as {"plugin": "./shout", "inputs": ["lines"]}.
func ExampleServe() {
	plugin.Serve(func() component.Definition { return new(shout) })
}
