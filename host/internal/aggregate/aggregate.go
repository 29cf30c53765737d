// Package aggregate is the built-in that sums up the tuples of each key and window.
//
// No result depends on how tuples are batched, nor, except for a latest weight, on their order.
// A tuple is read for all results before it changes any.
package aggregate

import (
	"context"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/option"
)

// New returns the definition of an aggregate bolt.
func New() component.Definition { return new(definition) }

type definition struct {
	windows  window.Options
	given    *option.Value
	per      string
	notation notation

	results *Results
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Gives counts, sums, extremes, means, percentiles and top values by key and window.", Page: "windows.md#aggregate",
		Example: `{"inputs": ["orders"], "with": {"by": ["shop"], "window": "1h", "time": "at", "results": {"orders": "count", "total": {"sum": "amount"}}}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	declareResults(spec, &d.given).Required().Tolerate(nil)
	d.windows.Declare(spec, window.Running, window.Final, window.Closed)
	spec.String(&d.per, "per", "Whether a key's tuples all meet, or each task sums up the batches that it gets.").
		OneOf("key", "task").Tolerate(nil).Default("key").More(`"task" makes it a [partial combiner](windows.md#per-task).`)
	d.notation.declare(spec)
}

func (d *definition) Plan(plan *component.Plan) {
	d.results = &Results{notation: d.notation, partial: d.per == "task"}
	if plan.OutputsUnknown = d.given == nil; d.given != nil {
		d.results.plan(plan, d.given, &d.windows)
	}
	d.windows.Plan(plan, d.results.Purpose())
}

func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return d.windows.Open(task, d.results.Open()), nil
}
