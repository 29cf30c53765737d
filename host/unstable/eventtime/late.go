package eventtime

import (
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/tuple"
)

// LateStream is the name of the stream of late tuples.
const LateStream = "late"

// Late is a bolt's stream of late tuples. It has the fields of all the inputs, with null for those that a tuple lacks.
type Late struct {
	plan   *component.Plan
	stream int
	fields carry.Fields
}

// PlanLate adds the stream to the plan's outputs, after the others.
func PlanLate(plan *component.Plan) *Late {
	late := &Late{plan: plan, stream: len(plan.Outputs), fields: carry.Union(plan)}
	plan.Outputs = append(slices.Clip(plan.Outputs), component.Stream{Name: LateStream, Fields: late.fields.Names})
	return late
}

// Divert emits a tuple whose time is at. If nobody reads the stream it returns the cause for a dead letter instead.
func (l *Late) Divert(task component.TimedTask, in *tuple.Batch, row int, at int64) error {
	return l.DivertBefore(task.Time(), task, in, row, at)
}

// DivertBefore is Divert for a bolt whose own time may be ahead of its watermark.
func (l *Late) DivertBefore(reached int64, task component.TimedTask, in *tuple.Batch, row int, at int64) error {
	if !slices.ContainsFunc(l.plan.Readers, func(r component.Reader) bool { return r.Stream == LateStream }) {
		return fmt.Errorf(`it is late: its time is %s, and the watermark has reached %s. `+
			`Read the stream %q, or allow more with "lateness"; that takes this one in only with --fresh`,
			AppendLabel(nil, at), AppendLabel(nil, reached), LateStream)
	}
	out := task.Output(l.stream)
	l.fields.Append(out, in, row)
	out.End(in.Origin(row))
	return nil
}
