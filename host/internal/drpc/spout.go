// Package drpc has the built-ins that serve requests, and their routes. Package request follows each to its answer.
package drpc

import (
	"context"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/option"
)

// NewSpout returns the definition of a spout of requests.
func NewSpout() component.Definition { return &entrance{terms: request.Terms{MaxPending: 10_000}} }

type entrance struct {
	function *option.Value
	linear   bool
	terms    request.Terms
}

func (*entrance) Manual() component.Manual {
	return component.Manual{
		Summary: `Emits "args" and "return-info" for each call of a function.`, Page: "drpc.md",
		Example: `{"with": {"function": "reach"}}`,
	}
}

func (e *entrance) Declare(spec *option.Spec) {
	spec.Name(&e.function, "function", "The name that callers give.").Tolerate(nil).Otherwise("the spout's name")
	spec.Int(&e.terms.MaxPending, 1, 1_000_000, "max_pending", "How many requests may be unanswered at once.").Tolerate(nil).More("More get a 503.")
	spec.Bool(&e.linear, "linear", `Whether to emit "request" and "args" instead, as Storm's LinearDRPCTopologyBuilder does.`)
}

func (e *entrance) Plan(plan *component.Plan) {
	if e.terms.Function, e.terms.Timeout = plan.Name, plan.Settings.RequestTimeout; e.function != nil {
		e.terms.Function = e.function.Text
	}
	if plan.Tracks = true; e.linear {
		plan.Emit("request", component.ArgsField)
	} else {
		plan.Emit(component.ArgsField, component.ReturnInfoField)
	}
}

func (e *entrance) Terms() request.Terms { return e.terms }

func (e *entrance) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	return &spout{task: task.(request.Task), linear: e.linear}, nil
}

type spout struct {
	task   request.Task
	linear bool
	taken  []request.Turn
	info   []byte
}

func (s *spout) Next(_ context.Context, limit int) (component.Flow, error) {
	s.taken = s.task.Window().Take(s.taken[:0], limit)
	defer clear(s.taken)
	for _, r := range s.taken {
		out := s.task.Output(0)
		s.info = r.AppendInfo(s.info[:0])
		first, second := r.Args, s.info
		if s.linear {
			first, second = second, first
		}
		out.Text(first)
		out.Text(second)
		out.End(r.Origin())
		s.task.Ack(r.Edge)
	}
	if len(s.taken) < limit {
		return component.Idle, nil
	}
	return component.More, nil
}
