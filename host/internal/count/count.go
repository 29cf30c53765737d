// Package count is the built-in that counts the tuples of each key and window.
//
// It is the short form of aggregate. Running counts in tumbling windows that never close are the usual
// case and the hottest, so they have a bolt of their own, whose state is one number for each window.
package count

import (
	"context"
	"encoding/binary"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/aggregate"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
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
		plan.StateLayout = component.StateLayout{Kind: "count", Key: plan.Key}
	}
}

func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	if !d.windows.Plain() {
		return d.windows.Open(task, d.results.Open()), nil
	}
	b := &bolt{Options: &d.windows, task: task}
	b.edges, b.windowed = d.windows.Edges()
	return b, nil
}

type bolt struct {
	*window.Options
	task     component.Task
	edges    window.Edges
	windowed bool

	// A batch is tallied first, so that each key in it costs one state change and one emit.
	keys    window.Index
	tallies []tally
	key     tuple.Key
	label   window.Label
}

type tally struct {
	count, window int64
	lastRow       int
}

func (b *bolt) Process(_ context.Context, in tuple.Batch) error {
	b.keys.Reset()
	b.tallies = b.tallies[:0]
	arrived := b.task.Now().UnixMilli()
	component.Steps(b.task, &in, func(row int) error { return b.tally(&in, row, arrived) })

	out := b.task.Output(0)
	for i, t := range b.tallies {
		total, err := b.add(b.keys.Key(i), t.count)
		if err != nil {
			return err
		}
		for _, field := range b.KeyFields(in.Input) {
			out.Value(in.Value(t.lastRow, field))
		}
		if b.windowed {
			out.Text(b.label.Of(t.window))
		}
		out.Int(total)
		out.End(in.Origin(t.lastRow))
	}
	return nil
}

func (b *bolt) tally(in *tuple.Batch, row int, at int64) (err error) {
	var start int64
	b.key = in.Key(b.key, row, b.KeyFields(in.Input))
	if b.Time != nil {
		if at, err = b.Parse(in, row); err != nil {
			return err
		}
	}
	if b.windowed {
		start = b.edges.Start(at)
		b.key = binary.BigEndian.AppendUint64(b.key, uint64(start))
	}
	i, added := b.keys.Number(b.key)
	if added {
		b.tallies = append(b.tallies, tally{window: start})
	}
	b.tallies[i].count++
	b.tallies[i].lastRow = row
	return nil
}

// add returns key's total after adding n. The state is the total as a varint.
func (b *bolt) add(key []byte, n int64) (int64, error) {
	stored, err := b.task.State().Get(key)
	if err != nil {
		return 0, err
	}
	earlier, _ := binary.Uvarint(stored)
	total := earlier + uint64(n)
	b.key = binary.AppendUvarint(b.key[:0], total)
	return int64(total), b.task.State().Set(key, b.key)
}
