// Package count is the built-in that counts the tuples of each key and window.
//
// It is the short form of aggregate. Running counts in tumbling windows that never close are the usual
// case and the hottest, so they have a bolt of their own, whose state is one number for each window.
package count

import (
	"context"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/aggregate"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/capability"
)

// New returns the definition of a count bolt.
func New() component.Definition { return new(definition) }

type definition struct {
	windows window.Options
	results *aggregate.Results
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Counts the tuples of each key and window.", Page: "windows.md#count",
		Example: `{"inputs": ["orders"], "with": {"by": ["shop"], "window": "1h", "time": "at"}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	by := d.windows.Declare(spec, window.Running, window.Final, window.Closed)
	by.Required().Doc = "The fields to count by; [] counts all tuples together."
}

func (d *definition) Plan(plan *component.Plan) {
	d.results = aggregate.Count(plan)
	purpose := d.results.Purpose()
	purpose.Verb, purpose.Shape = "it counts by", "a count"
	if d.windows.Plan(plan, purpose); d.windows.Plain() {
		plan.StateLayout = component.StateLayout{Kind: component.CountLayout, Key: plan.Key}
	}
}

func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	if !d.windows.Plain() {
		return d.windows.Open(task, d.results.Open()), nil
	}
	b := &bolt{Options: &d.windows, task: task}
	// A watermark tells stray times by how few they are, and gathering would leave them as many as the others.
	feeder, knows := task.(capability.Feeder)
	b.gathers = knows && !feeder.FeedsEventTime()
	b.edges, b.windowed = d.windows.Edges()
	return b, nil
}
