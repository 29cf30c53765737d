// Package dedupe is the built-in that passes on only the first tuple of each key, for ever or within a time.
package dedupe

import (
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// Kind names the layout of its state.
const Kind = "dedupe"

// New returns the definition of a dedupe bolt.
func New() component.Definition { return new(definition) }

type definition struct {
	eventtime.Options
	by      []*option.Value
	within  time.Duration
	unsound struct{ by, within bool }

	fields carry.Fields
	byAt   [][]int // By input.
	late   *eventtime.Late
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Drops repeats, for ever or within a time.", Page: "transforms.md#dedupe",
		Example: `{"inputs": ["orders"], "with": {"by": ["user", "shop"], "within": "10m", "time": "at"}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	spec.Names(&d.by, "by", "The fields that tell tuples apart, if not all.").Tolerate(&d.unsound.by).More("The key is stored whole.")
	spec.Duration(&d.within, time.Millisecond, "within", "How long a key is remembered, if not for ever.").Tolerate(&d.unsound.within).
		More("A tuple is dropped if it is less than this from one that passed, before or after. One that is dropped does not extend the time.")
	d.Options.Declare(spec)
}

func (d *definition) Plan(plan *component.Plan) {
	d.fields = carry.All(plan)
	by := d.by
	if by == nil && !d.unsound.by {
		for _, name := range d.fields.Names {
			by = append(by, plan.At.Part(name))
		}
	}
	d.byAt = plan.Positions("it tells tuples apart by", by...)
	plan.Keyed, plan.Key = !d.unsound.by, option.Texts(by)
	plan.StateShape = fmt.Sprintf("the keys seen of %q", plan.Key)
	plan.StateLayout = component.StateLayout{Kind: Kind, Key: plan.Key}
	plan.Revises = carry.Revises(plan)
	d.fields.Emit(plan)

	timing := d.Options.Plan(plan)
	if d.within == 0 && !d.unsound.within {
		for _, given := range []*option.Value{d.Time, d.Zone} {
			if given != nil {
				plan.Problem(given, `Add a length, such as "within": "1h".`, `this has no effect without "within"`)
			}
		}
		return
	}
	plan.Timing = timing
	plan.StateShape += fmt.Sprintf(" within %s%s", d.within, d.Shape())
	if d.Time != nil {
		d.late = eventtime.PlanLate(plan)
	}
}

func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	if d.within == 0 {
		return &forever{definition: d, task: task}, nil
	}
	return &timed{definition: d, task: task.(component.TimedTask), periods: window.Tumbling(d.within, nil)}, nil
}

type forever struct {
	*definition
	task component.Task
	key  tuple.Key
}

var seen = []byte{1}

func (b *forever) Process(_ context.Context, in tuple.Batch) error {
	state, out := b.task.State(), b.task.Output(0)
	for row := range in.Len() {
		b.key = in.Key(b.key, row, b.byAt[in.Input])
		stored, err := state.Get(b.key)
		if err == nil && stored == nil {
			b.fields.Copy(out, &in, row, row+1)
			err = state.Set(b.key, seen)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Show returns an entry of state for "topohost state".
func Show(_ component.StateLayout, period, stored []byte) tuple.Value {
	shown := tuple.AppendText(tuple.AppendMapHeader(nil, 1), "seen")
	if len(period) == 0 {
		return tuple.AppendBool(shown, true)
	}
	at, _ := binary.Varint(stored)
	return tuple.AppendText(shown, eventtime.AppendLabel(nil, at))
}
