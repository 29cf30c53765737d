package join

import (
	"context"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// lastTimer returns the time of the timer that every bucket has. A timer at closedAt reads its bucket, to settle
// a window or to find the chunks. Most buckets need neither, and one just after deletes them without a read from disk.
func (b *bolt) lastTimer(at int64) int64 {
	if b.reach == 0 && b.kind != inner {
		return b.closedAt(at)
	}
	return b.closedAt(at) + 1
}

// loadIfIncomplete loads a timer's bucket. If some of its tuples may lack a match, it loads those around it too.
func (b *bolt) loadIfIncomplete(timer component.Timer) (incomplete bool) {
	owner, start := splitKey(timer.Key)
	b.owner, b.origin = append(b.owner[:0], owner...), tuple.Origin{}
	b.read += b.own.load(b.store, b.owner, start)
	if incomplete = slices.ContainsFunc(b.own.shelf, func(s shelf) bool { return s.tuples == 0 }); incomplete && b.radius > 0 {
		b.load(start)
	}
	return incomplete
}

func (b *bolt) Fire(ctx context.Context, due []component.Timer) error {
	for _, timer := range due {
		_, start := splitKey(timer.Key)
		if closed := b.closedAt(start); timer.At > closed {
			b.store.Set(timer.Key, nil)
		} else {
			if b.loadIfIncomplete(timer) && b.kind != inner {
				b.emitIncomplete(ctx, timer.At, timer.At)
			}
			if timer.At == closed {
				b.own.free(b.store)
			}
		}
		if err := b.failure(); err != nil {
			return err
		}
	}
	return nil
}

// finishing is how far Finish has got among the timers.
type finishing struct {
	begun bool
	after component.Timer
	sizes []int64
}

// Finish emits what is unmatched so far in the open buckets. It finds them by their timers, so it first waits for those to be stored.
func (b *bolt) Finish(ctx context.Context) (done bool, err error) {
	const partTimers, partBytes = 100_000, 32 << 20
	if b.kind == inner {
		return true, nil
	} else if !b.begun {
		b.begun, b.after = true, component.Timer{At: component.Never}
		return false, nil
	}
	timers, err := b.task.StoredTimers(b.after, partTimers)
	if err != nil {
		return false, err
	}
	b.read = 0
	for _, timer := range timers {
		if b.read > partBytes || b.failure() != nil {
			return false, b.failure()
		}
		_, start := splitKey(timer.Key)
		if b.after = timer; timer.At == b.lastTimer(start) && b.loadIfIncomplete(timer) {
			b.showAsItStands(ctx, timer)
		}
	}
	return len(timers) < partTimers, b.failure()
}

func (b *bolt) showAsItStands(ctx context.Context, timer component.Timer) {
	b.sizes = b.sizes[:0]
	for i := range b.buckets {
		for input := range b.sides {
			b.sizes = append(b.sizes, b.buckets[i].shelf[input].tuples)
		}
	}
	if before := b.emitted; !slices.Equal(b.sizes, b.own.shown) {
		if b.emitIncomplete(ctx, b.task.Time()+1, timer.At); b.emitted > before {
			b.own.shown = append(b.own.shown[:0], b.sizes...)
			b.save()
		}
	}
}
