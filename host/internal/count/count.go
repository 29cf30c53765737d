// Package count is the built-in that keeps a running count for each key and window.
package count

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/bytemap"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/timestamp"
	"github.com/topohost/topohost/host/tuple"
)

// New returns the definition of a count bolt.
func New() component.Definition { return new(definition) }

type definition struct {
	by                 []*option.Value
	time, format, zone *option.Value
	window             time.Duration
	unsound            struct{ by, window, time bool }

	parser       timestamp.Parser
	byAt, timeAt [][]int // By input.
}

func (d *definition) Declare(spec *option.Spec) {
	spec.Names(&d.by, "by", "The fields to count by; [] counts all tuples together.").Required().Tolerate(&d.unsound.by)
	spec.Duration(&d.window, time.Millisecond, "window", "The length of the windows to count in.").Tolerate(&d.unsound.window)
	spec.Name(&d.time, "time", "The field with a tuple's time; without it, arrival time is used.").Tolerate(&d.unsound.time)
	spec.Name(&d.format, "format", "How times are written, if not as ISO 8601 or epoch time.").Tolerate(nil)
	spec.Name(&d.zone, "zone", "The zone of times that name none, and of the windows' edges.").Tolerate(nil)
}

func (d *definition) Plan(plan *component.Plan) {
	d.byAt = plan.Positions("it counts by", d.by...)
	d.planTime(plan)
	if plan.OutputsUnknown = d.unsound.by; d.unsound.by {
		return
	}
	fields := option.Texts(d.by)
	plan.Keyed, plan.Key, plan.Accumulates = true, option.Texts(d.by), true
	plan.StateLayout = component.StateLayout{Kind: "count", Key: plan.Key}
	plan.StateShape = fmt.Sprintf("a count by %q", fields)
	if d.windowed() {
		fields = append(fields, "window")
		plan.StateShape += fmt.Sprintf(" in %s windows", d.window)
	}
	if d.time != nil {
		plan.StateShape += fmt.Sprintf(" of %q", d.time.Text)
	}
	if d.zone != nil {
		plan.StateShape += " in zone " + d.zone.Text
	}
	plan.Emit(append(fields, "count")...)
}

// windowed reports whether the file asks for windows, if only of a wrong length.
func (d *definition) windowed() bool { return d.window > 0 || d.unsound.window }

func (d *definition) planTime(plan *component.Plan) {
	for _, given := range []*option.Value{d.time, d.zone} {
		if given != nil && !d.windowed() {
			plan.Problem(given, `Add a length, such as "window": "1h".`, `this has no effect without "window"`)
		}
	}
	if d.time != nil {
		d.timeAt = plan.Positions("it takes times from", d.time)
	}
	if d.format != nil && d.time == nil && !d.unsound.time {
		plan.Problem(d.format, `Name the field with "time".`, `this has no effect without "time"`)
	}
	d.parser = timestamp.Configured(plan.Reporter, d.format, d.zone)
}

func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &bolt{definition: d, task: task}, nil
}

type bolt struct {
	*definition
	task component.Task

	// A batch is tallied first, so that each key in it costs one state change and one emit.
	keys    bytemap.Map // To an index in tallies.
	tallies []tally
	key     tuple.Key

	labelled int64 // The window that label spells.
	label    []byte
}

type tally struct {
	count, window int64
	lastRow       int
}

func (b *bolt) Process(_ context.Context, in tuple.Batch) error {
	b.keys.Reset()
	b.tallies = b.tallies[:0]
	arrived := b.task.Now()
	component.Steps(b.task, &in, func(row int) error { return b.tally(&in, row, arrived) })

	out := b.task.Output(0)
	for i, t := range b.tallies {
		total, err := b.add(b.keys.Key(b.keys.Entries()[i]), t.count)
		if err != nil {
			return err
		}
		for _, field := range b.byAt[in.Input] {
			out.Value(in.Value(t.lastRow, field))
		}
		if b.window > 0 {
			out.Text(b.labelOf(t.window))
		}
		out.Int(total)
		out.End(in.Origin(t.lastRow))
	}
	return nil
}

func (b *bolt) tally(in *tuple.Batch, row int, at time.Time) (err error) {
	var window int64
	b.key = in.Key(b.key, row, b.byAt[in.Input])
	if b.time != nil {
		if at, err = b.parser.Parse(in.Value(row, b.timeAt[in.Input][0])); err != nil {
			return b.explain(err)
		}
	}
	if b.window > 0 {
		window = windowStart(at, b.window, b.parser.Zone)
		b.key = binary.BigEndian.AppendUint64(b.key, uint64(window))
	}
	var index [4]byte
	binary.LittleEndian.PutUint32(index[:], uint32(len(b.tallies)))
	entry, added := b.keys.Add(b.key, index[:])
	if added {
		b.tallies = append(b.tallies, tally{window: window})
	}
	i := binary.LittleEndian.Uint32(b.keys.Value(entry))
	b.tallies[i].count++
	b.tallies[i].lastRow = row
	return nil
}

func (b *bolt) explain(err error) error {
	if errors.Is(err, timestamp.ErrSpelling) {
		return fmt.Errorf(`field %q: %w; for other spellings, set "format"`, b.time.Text, err)
	}
	return fmt.Errorf("field %q: %w", b.time.Text, err)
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

func (b *bolt) labelOf(window int64) []byte {
	if b.label == nil || window != b.labelled {
		b.labelled, b.label = window, time.UnixMilli(window).UTC().AppendFormat(b.label[:0], time.RFC3339Nano)
	}
	return b.label
}

// windowStart returns the start of t's window in epoch milliseconds. Windows are
// counted from the epoch on the clocks of zone, so a day starts at its midnight.
func windowStart(t time.Time, length time.Duration, zone *time.Location) int64 {
	var offset int
	if zone != nil {
		_, offset = t.In(zone).Zone()
	}
	size, onClock := length.Milliseconds(), t.UnixMilli()+1000*int64(offset)
	onClock -= (onClock%size + size) % size
	if zone == nil || length <= time.Hour {
		return onClock - 1000*int64(offset) // An hour that the clocks repeat makes two windows.
	}
	// The clocks may have changed since a longer window began.
	c := time.UnixMilli(onClock).UTC()
	return time.Date(c.Year(), c.Month(), c.Day(), c.Hour(), c.Minute(), c.Second(), c.Nanosecond(), zone).UnixMilli()
}
