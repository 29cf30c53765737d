package join

import (
	"context"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// frees reports whether a timer is its bucket's last.
func (b *bolt) frees(timer component.Timer) bool {
	_, start := splitKey(timer.Key)
	return b.reach == 0 || timer.At == b.freedAt(start)
}

func (b *bolt) loadFor(timer component.Timer) {
	owner, start := splitKey(timer.Key)
	b.owner, b.origin = append(b.owner[:0], owner...), tuple.Origin{}
	b.load(start)
}

func (b *bolt) Fire(ctx context.Context, due []component.Timer) error {
	for _, timer := range due {
		frees := b.frees(timer)
		if b.loadFor(timer); b.reach == 0 || !frees {
			b.emitIncomplete(ctx, timer.At, timer.At)
		}
		if frees {
			b.own.free(b.store)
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
		if b.after = timer; b.frees(timer) {
			b.showAsItStands(ctx, timer)
		}
	}
	return len(timers) < partTimers, b.failure()
}

func (b *bolt) showAsItStands(ctx context.Context, timer component.Timer) {
	b.loadFor(timer)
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
