package main

import (
	"context"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// shelve is a bolt that says which of its tasks each title came to.
type shelve struct {
	field *option.Value
	at    [][]int // The field's position in each input.
}

var _ component.BoltDefinition = (*shelve)(nil)

func (s *shelve) Declare(spec *option.Spec) {
	spec.Name(&s.field, "field", "The field with the title.").Required()
}

func (s *shelve) Plan(plan *component.Plan) {
	s.at = plan.Positions("it shelves", s.field)
	plan.Emit("shelf", "title")
}

func (s *shelve) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &shelf{s, task}, nil
}

type shelf struct {
	*shelve
	task component.Task
}

func (s *shelf) Process(_ context.Context, in tuple.Batch) error {
	out := s.task.Output(0)
	for row := range in.Len() {
		out.Int(int64(1 + s.task.Index()))
		out.Value(in.Value(row, s.at[in.Input][0]))
		out.End(in.Origin(row))
	}
	return nil
}
