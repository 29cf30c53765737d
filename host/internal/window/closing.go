package window

import (
	"context"
	"math"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// One call emits no more windows than this, nor any once it has emitted this many bytes.
const (
	partWindows = 50_000
	partBytes   = 16 << 20
)

// Fire closes windows in the order of their ends. Each has one timer, which a session that has grown sets again.
func (b *bolt) Fire(_ context.Context, due []component.Timer) error {
	h, postponed := &b.head, int64(math.MaxInt64)
	for _, timer := range due {
		owner, id := splitID(timer.Key)
		switch b.load(h, owner, id); {
		case h.tuples == 0: // It was merged into another session.
		case h.end > timer.At || h.end >= postponed || b.task.Output(0).EncodedSize() >= partBytes:
			b.timed.SetTimer(component.Timer{At: h.end, Key: timer.Key})
			postponed = min(postponed, h.end)
		default:
			b.show(h, tuple.Origin{})
			b.free(h)
			if s, ok := b.scheme.(*sessions); ok {
				s.forget(owner, h.span)
			}
		}
	}
	return b.store.err
}

// finishing is how far Finish has got among the timers.
type finishing struct {
	begun bool
	after component.Timer
}

// Finish emits the open windows as they stand. It finds them by their timers, so it first waits for those to be stored.
func (b *bolt) Finish(context.Context) (done bool, err error) {
	if b.emit == Running || b.timed == nil {
		return true, nil
	} else if !b.begun {
		b.finishing = finishing{true, component.Timer{At: component.Never}}
		return false, nil
	} else if b.emit == Closed {
		return true, b.mentionOpen()
	}
	timers, err := b.timed.StoredTimers(b.after, partWindows)
	if err != nil {
		return false, err
	}
	for _, timer := range timers {
		if b.task.Output(0).EncodedSize() >= partBytes {
			return false, b.store.err
		}
		if c, ok := b.scheme.(countWindows); ok {
			c.showOpen(timer.Key)
		} else {
			b.showAsItStands(splitID(timer.Key))
		}
		b.after = timer
	}
	return len(timers) < partWindows, b.store.err
}

// mentionOpen explains why the last of the input is in no result.
func (b *bolt) mentionOpen() error {
	open, err := b.timed.StoredTimers(b.after, 1)
	if len(open) > 0 && !b.mentioned.Swap(true) {
		b.task.Log().Info(`the last windows are still open, so a later run will emit them; "emit": "final" shows them as they stand`)
	}
	return err
}

func (b *bolt) showAsItStands(owner []byte, id int64) {
	h := &b.head
	if b.load(h, owner, id); h.tuples > 0 && !h.emitted {
		b.show(h, tuple.Origin{})
		b.save(h)
	}
}
