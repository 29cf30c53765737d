package join

import (
	"context"
	"iter"

	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/tuple"
)

// A combination is a tuple of each input, or nil for none. In an interval join each is near that of the first input.
type combination struct {
	chosen  [][]byte
	origin  tuple.Origin
	emitted int
}

// has reports whether an input has a tuple near a time. A shelf spans less than the interval, so its ends tell.
func (b *bolt) has(input int, at int64) bool {
	for i := range b.buckets {
		if s := &b.buckets[i].shelf[input]; s.tuples > 0 && b.near(at, s.earliest, s.latest) {
			return true
		}
	}
	return false
}

// lacks reports whether a tuple of the first input has no match in some other, or a tuple of another none in the first.
func (b *bolt) lacks(input int, at int64) bool {
	if input > 0 {
		return !b.has(0, at)
	}
	return b.lacksBesides(0, at)
}

func (b *bolt) lacksBesides(given int, at int64) bool {
	for input := 1; input < len(b.sides); input++ {
		if input != given && !b.has(input, at) {
			return true
		}
	}
	return false
}

// shelved yields the records of one shelf, and whether each has come since the own bucket was last shown.
func (b *bolt) shelved(bucket, input int) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		var old int64
		if len(b.own.shown) > 0 {
			old = b.own.shown[bucket*len(b.sides)+input]
		}
		for record := range b.buckets[bucket].shelf[input].log.All() {
			b.read += len(record)
			if old--; b.err != nil || !yield(record, old < 0) {
				return
			}
		}
	}
}

// matches is shelved for all of an input's tuples that are near a time.
func (b *bolt) matches(input int, at int64) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		for i := range b.buckets {
			if s := &b.buckets[i].shelf[input]; s.tuples == 0 || !b.near(at, s.earliest, s.latest) {
				continue
			}
			for record, isNew := range b.shelved(i, input) {
				if t, _ := splitRecord(record); b.near(at, t, t) && !yield(record, isNew) {
					return
				}
			}
		}
	}
}

// emitComplete emits the combinations that a new tuple completes.
func (b *bolt) emitComplete(ctx context.Context, input int, record []byte) {
	at, _ := splitRecord(record)
	if b.chosen[input] = record; input == 0 {
		if !b.lacks(0, at) {
			b.combine(ctx, 1, 0, at, true)
		}
		return
	}
	// This spares a search of the first input's tuples while a third input has none.
	for other := 1; other < len(b.sides); other++ {
		if other != input && !b.has(other, at-b.reach) && !b.has(other, at+b.reach) {
			return
		}
	}
	for first := range b.matches(0, at) {
		if t, _ := splitRecord(first); !b.lacksBesides(input, t) {
			b.chosen[0] = first
			b.combine(ctx, 1, input, t, true)
		}
	}
}

// emitIncomplete emits the own bucket's combinations that lack an input, and have not been shown.
// In an interval join it takes only the tuples that are settled between from and to.
func (b *bolt) emitIncomplete(ctx context.Context, from, to int64) {
	if b.reach == 0 {
		if hasFirst := b.has(0, 0); !hasFirst && b.kind == outer {
			b.chosen[0] = nil
			b.combine(ctx, 1, 0, 0, false)
		} else if !hasFirst || !b.lacks(0, 0) {
			return
		}
	}
	for input := 0; input < len(b.sides) && b.keeps(input) && (input == 0 || b.reach > 0); input++ {
		for record, isNew := range b.shelved(b.radius, input) {
			at, _ := splitRecord(record)
			if b.reach > 0 {
				if _, due := b.settledAt(at); due < from || due > to || !b.lacks(input, at) {
					continue
				}
			}
			if input == 0 {
				b.chosen[0] = record
				b.combine(ctx, 1, 0, at, isNew)
			} else if isNew {
				b.emitAlone(ctx, input, record)
			}
		}
	}
}

// combine emits every choice for the inputs from next on, but for the given one. It leaves out those with nothing new.
func (b *bolt) combine(ctx context.Context, next, given int, at int64, isNew bool) {
	switch {
	case next == len(b.sides):
		if isNew {
			b.emit(ctx)
		}
	case next == given:
		b.combine(ctx, next+1, given, at, isNew)
	case !b.has(next, at):
		b.chosen[next] = nil
		b.combine(ctx, next+1, given, at, isNew)
	default:
		for record, alsoNew := range b.matches(next, at) {
			b.chosen[next] = record
			b.combine(ctx, next+1, given, at, isNew || alsoNew)
		}
	}
}

func (b *bolt) emitAlone(ctx context.Context, input int, record []byte) {
	clear(b.chosen)
	b.chosen[input] = record
	b.emit(ctx)
}

func (b *bolt) emit(ctx context.Context) {
	out := b.task.Output(0)
	appendValues(out, b.owner.Values())
	for input, record := range b.chosen {
		if record != nil {
			_, fields := splitRecord(record)
			appendValues(out, fields)
			continue
		}
		for range b.sides[input].restAt {
			out.Null()
		}
	}
	out.End(b.origin)
	if b.emitted++; carry.IsFull(out) && b.err == nil {
		b.err = carry.Send(ctx, b.task)
	}
}

func appendValues(out *tuple.Builder, encoded []byte) {
	for r := tuple.NewReader(encoded); r.Len() > 0; {
		out.Value(r.Next())
	}
}
