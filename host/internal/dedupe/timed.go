package dedupe

import (
	"context"
	"encoding/binary"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// A timed drops a tuple that is less than "within" from one that it passed on, before or after.
//
// Time is cut into periods of that length. At most one tuple of a key passes in each, and its time is
// stored under the key and the period, so a tuple costs three lookups in whatever order they come.
type timed struct {
	*definition
	task    component.TimedTask
	periods window.Edges
	key     tuple.Key
	entry   []byte
}

func (b *timed) Process(_ context.Context, in tuple.Batch) error {
	for row := range in.Len() {
		at, fault := b.Read(b.task, &in, row)
		if fault == nil {
			b.key = in.Key(b.key, row, b.byAt[in.Input])
			repeated, err := b.repeats(at)
			switch {
			case err != nil || repeated:
			case at+b.within.Milliseconds() <= b.task.Time():
				fault = b.late.Divert(b.task, &in, row, at)
			default:
				b.fields.Copy(b.task.Output(0), &in, row, row+1)
				err = b.remember(at)
			}
			if err != nil {
				return err
			}
		}
		if fault != nil {
			b.task.Reject(component.Letter{In: in.Slice(row, row+1), Cause: fault.Error()})
		}
	}
	return nil
}

func (b *timed) entryAt(at int64) []byte {
	b.entry = binary.BigEndian.AppendUint64(append(b.entry[:0], b.key...), uint64(b.periods.Start(at)))
	return b.entry
}

func (b *timed) repeats(at int64) (bool, error) {
	within := b.within.Milliseconds()
	near := []int64{at, at - within, at + within}
	if b.Time == nil {
		near = near[:2] // The clock only goes forward.
	}
	for _, t := range near {
		stored, err := b.task.State().Get(b.entryAt(t))
		if passed, _ := binary.Varint(stored); err != nil || stored != nil && max(at-passed, passed-at) < within {
			return true, err
		}
	}
	return false, nil
}

// remember keeps a time for as long as a tuple that is not late can be near it.
func (b *timed) remember(at int64) error {
	expiry := at + b.within.Milliseconds()
	if b.Time != nil {
		expiry += b.within.Milliseconds()
	}
	b.task.SetTimer(component.Timer{At: expiry, Key: b.entryAt(at)})
	b.key = binary.AppendVarint(b.key[:0], at)
	return b.task.State().Set(b.entry, b.key)
}

func (b *timed) Fire(_ context.Context, due []component.Timer) error {
	for _, timer := range due {
		if err := b.task.State().Set(timer.Key, nil); err != nil {
			return err
		}
	}
	return nil
}
