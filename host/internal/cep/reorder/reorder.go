// Package reorder holds tuples until the watermark has reached them, and gives them back in order of time.
//
// Under --once that is the whole input, so it sorts outside memory: arrivals are sorted into runs
// in the component's state, and the runs are merged. Tuples of one instant come in the order of their
// sources and lines, so the result does not depend on how tasks upstream have interleaved them.
package reorder

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/tuple"
)

const (
	sortBytes  = 4 << 20
	chunkBytes = 32 << 10
)

// A Tuple is one that waits.
type Tuple struct {
	At     int64
	Source *tuple.Source
	Line   int64
	Layout int    // The caller's number for its fields.
	Values []byte // One after another. They never change.
}

func compare(a, b *Tuple) int {
	if a.At != b.At {
		return cmp.Compare(a.At, b.At)
	} else if x, y := a.Source, b.Source; x != y {
		x, y = cmp.Or(x, &noSource), cmp.Or(y, &noSource)
		if order := cmp.Or(strings.Compare(x.Spout, y.Spout), strings.Compare(x.File, y.File), strings.Compare(x.Place, y.Place)); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.Line, b.Line)
}

var noSource tuple.Source

// A Buffer belongs to one task. Spill and Transfer make it durable.
type Buffer struct {
	state   component.State
	runs    runs
	lastRun int64
	waiting int64
	// sources keeps tuples from the store pointing where they did, since later bolts tell splits apart by that.
	sources map[tuple.Source]*tuple.Source

	arrivals []arrival
	data     []byte
	earliest int64 // Of the arrivals.
}

type arrival struct {
	Tuple
	start, end int
}

// New returns an empty one.
func New(state component.State) *Buffer {
	return &Buffer{state: state, earliest: math.MaxInt64, sources: map[tuple.Source]*tuple.Source{}}
}

// Len returns how many tuples wait.
func (b *Buffer) Len() int64 { return b.waiting }

// Earliest returns the time of the first, or math.MaxInt64.
func (b *Buffer) Earliest() int64 {
	if len(b.runs) == 0 {
		return b.earliest
	}
	return min(b.earliest, b.runs[0].next.At)
}

// Add takes one tuple of a batch.
func (b *Buffer) Add(at int64, layout int, in *tuple.Batch, row int) error {
	start, origin := len(b.data), in.Origin(row)
	for field := range in.Width() {
		b.data = append(b.data, in.Value(row, field)...)
	}
	b.arrivals = append(b.arrivals, arrival{Tuple{At: at, Source: origin.Source, Line: origin.Line, Layout: layout}, start, len(b.data)})
	b.earliest, b.waiting = min(b.earliest, at), b.waiting+1
	const arrivalBytes = 16 // In a chunk.
	if len(b.data)+arrivalBytes*len(b.arrivals) >= sortBytes {
		return b.Spill()
	}
	return nil
}

// Spill moves the arrivals to the state. They extend a run if they can, so that nearly sorted input makes few.
func (b *Buffer) Spill() error {
	if len(b.arrivals) == 0 {
		return nil
	}
	slices.SortFunc(b.arrivals, func(x, y arrival) int { return cmp.Or(compare(&x.Tuple, &y.Tuple), x.start-y.start) })
	var into *run
	for _, r := range b.runs {
		if r.latest < b.earliest && (into == nil || r.latest > into.latest) {
			into = r
		}
	}
	if into == nil {
		b.lastRun++
		into = &run{number: b.lastRun, next: Tuple{At: b.earliest}}
		into.open(b.state)
		heap.Push(&b.runs, into)
	}
	into.latest = b.arrivals[len(b.arrivals)-1].At
	for rest := b.arrivals; len(rest) > 0; into.end++ {
		var chunk []byte
		chunk, rest = b.encode(rest)
		if err := b.state.Set(into.chunks.Key(int(into.end)), chunk); err != nil {
			return err
		}
	}
	b.arrivals, b.data, b.earliest = b.arrivals[:0], b.data[:0], math.MaxInt64
	return nil
}

// Take removes the first tuple, if its time is no later than limit.
func (b *Buffer) Take(limit int64) (_ Tuple, ok bool, err error) {
	if b.earliest <= limit {
		err = b.Spill()
	}
	for err == nil && len(b.runs) > 0 && b.runs[0].next.At <= limit {
		first := b.runs[0]
		if !first.loaded {
			err = b.load(first)
			heap.Fix(&b.runs, 0)
			continue
		}
		taken := first.next
		b.waiting--
		return taken, true, b.step(first)
	}
	return Tuple{}, false, err
}

// Transfer writes or reads where the runs stand.
func (b *Buffer) Transfer(c *value.Coder) {
	c.Int(&b.lastRun)
	c.Int(&b.waiting)
	value.Slice(c, (*[]*run)(&b.runs), func(at **run) {
		if c.Reading {
			*at = new(run)
		}
		r := *at
		for _, n := range []*int64{&r.number, &r.chunk, &r.end, &r.taken, &r.next.At, &r.latest} {
			c.Int(n)
		}
		if c.Reading {
			r.open(b.state)
		}
	})
	heap.Init(&b.runs)
}
