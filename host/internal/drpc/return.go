package drpc

import (
	"bytes"
	"context"
	"errors"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

var errNoRequest = errors.New("the tuple belongs to no single request; emit it for one tuple of the request, anchored, and not on a tick")

// NewReturn returns the definition of a bolt that answers requests.
func NewReturn() component.Definition { return new(exit) }

type exit struct {
	field   *option.Value
	fieldAt [][]int // By input.
}

func (*exit) Manual() component.Manual {
	return component.Manual{Summary: "Answers a request with a value of its tuple.", Page: "drpc.md#return", Example: `{"inputs": ["calls"], "with": {"value": "args"}}`}
}

func (e *exit) Declare(spec *option.Spec) {
	spec.Name(&e.field, "value", "The field that holds the result.").Otherwise("the first that holds no return-info").
		More("Text and bytes are sent as they are, and any other value as JSON.")
}

func (e *exit) Plan(plan *component.Plan) {
	if e.field != nil {
		e.fieldAt = plan.Positions("it returns", e.field)
	}
}

func (*exit) Answers() {}

func (e *exit) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &returner{e, task.(request.Task)}, nil
}

type returner struct {
	*exit
	task request.Task
}

func (b *returner) Process(_ context.Context, in tuple.Batch) error {
	component.Steps(b.task, &in, func(row int) error {
		r, infoAt := b.task.Desk().Addressee(&in, row)
		switch {
		case r == nil && infoAt < 0:
			return errNoRequest
		case r == nil: // It is over.
		case b.fieldAt != nil:
			r.Answer(result(in.Value(row, b.fieldAt[in.Input][0])))
		case infoAt == 0 && in.Width() > 1:
			r.Answer(result(in.Value(row, 1)))
		default:
			r.Answer(result(in.Value(row, 0)))
		}
		return nil
	})
	return nil
}

func result(v tuple.Value) []byte {
	if kind := v.Kind(); kind == tuple.Text || kind == tuple.Bytes {
		return bytes.Clone(v.Content()) // Or a slow caller would keep the whole batch.
	}
	encoded, _ := tuple.AppendJSON(nil, v, tuple.Display) // It never fails.
	return encoded
}
