package count

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/bytemap"
)

// Tuples are tallied first, so that each key costs one state change and one emit, however often it
// comes. The first tuples of a period are emitted batch by batch, and so a light load is never delayed.
// Any more wait for its end, which under a heavy load spares the later bolts most of their work.
const (
	period         = 100 * time.Millisecond
	promptTuples   = 2000
	mostTallyBytes = 8 << 20
)

type bolt struct {
	*window.Options
	task     component.Task
	edges    window.Edges
	windowed bool
	gathers  bool

	tallies   tallies
	held      int // Tuples that have been tallied, and not emitted.
	periodEnd time.Time
	inPeriod  int // Tuples.

	keys       bytemap.Group
	key, total []byte
	label      window.Label
}

func (b *bolt) Process(ctx context.Context, in tuple.Batch) error {
	now := b.task.Now()
	arrived, fields := now.UnixMilli(), b.KeyFields(in.Input)
	for row := range in.Len() {
		key, err := b.keyOf(&in, row, fields, arrived)
		if err != nil {
			b.task.Reject(component.Letter{In: in.Slice(row, row+1), Cause: err.Error()})
		} else {
			b.tallies.add(key, in.Origin(row))
		}
	}
	if b.held == 0 && !now.Before(b.periodEnd) {
		b.periodEnd, b.inPeriod = now.Add(period), 0
	}
	// A spout may be waiting for tracked tuples before it sends more.
	prompt := !b.gathers || b.inPeriod < promptTuples || in.Tracked() || b.tallies.size() > mostTallyBytes
	if b.held, b.inPeriod = b.held+in.Len(), b.inPeriod+in.Len(); prompt {
		return b.Flush(ctx)
	}
	return nil
}

// keyOf returns a tuple's "by" values as they came, and then the start of its window if it has one.
func (b *bolt) keyOf(in *tuple.Batch, row int, fields []int, at int64) (_ []byte, err error) {
	if b.Time != nil {
		if at, err = b.Parse(in, row); err != nil {
			return nil, err
		}
	}
	if len(fields) == 1 && !b.windowed {
		return in.Value(row, fields[0]), nil
	}
	b.key = b.key[:0]
	for _, field := range fields {
		b.key = append(b.key, in.Value(row, field)...)
	}
	if b.windowed {
		b.key = binary.BigEndian.AppendUint64(b.key, uint64(b.edges.Start(at)))
	}
	return b.key, nil
}

func (b *bolt) Advance(ctx context.Context) (_ component.Backlog, err error) {
	if b.held > 0 && b.task.Now().Before(b.periodEnd) {
		b.task.WakeAt(b.periodEnd)
	} else if b.held > 0 {
		err = b.Flush(ctx)
	}
	return component.Backlog{Steps: b.held}, err
}

func (b *bolt) Flush(ctx context.Context) error {
	for group := range b.tallies.groups() {
		b.findKeys(group)
		out := b.task.Output(0)
		for i, t := range group {
			total, err := b.add(b.keys.Key(i), t.count)
			if err != nil {
				return err
			}
			b.emit(out, t, total)
		}
		if carry.IsFull(out) {
			if err := carry.Send(ctx, b.task); err != nil {
				return err
			}
		}
	}
	b.tallies.reset()
	b.held = 0
	return nil
}

// findKeys sets the keys under which some tallies' totals are stored.
func (b *bolt) findKeys(group []tally) {
	b.keys.Reset()
	for _, t := range group {
		values, start := b.parts(t)
		b.key = append(tuple.KeyOf(b.key, values), start...)
		b.keys.Add(b.key)
	}
	b.keys.WarmIn(b.task.State())
}

// parts undoes keyOf.
func (b *bolt) parts(t tally) (values, start []byte) {
	const startBytes = 8
	if !b.windowed {
		return t.key, nil
	}
	return t.key[:len(t.key)-startBytes], t.key[len(t.key)-startBytes:]
}

func (b *bolt) emit(out *tuple.Builder, t tally, total uint64) {
	values, start := b.parts(t)
	for r := tuple.NewReader(values); r.Len() > 0; {
		out.Value(r.Next())
	}
	if b.windowed {
		out.Text(b.label.Of(int64(binary.BigEndian.Uint64(start))))
	}
	out.Int(int64(total))
	out.End(t.last)
}

// add returns key's total after adding n. The state is the total as a varint.
func (b *bolt) add(key []byte, n uint64) (uint64, error) {
	stored, err := b.task.State().Get(key)
	if err != nil {
		return 0, err
	}
	earlier, _ := binary.Uvarint(stored)
	b.total = binary.AppendUvarint(b.total[:0], earlier+n)
	return earlier + n, b.task.State().Set(key, b.total)
}
