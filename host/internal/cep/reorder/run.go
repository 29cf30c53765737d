package reorder

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cep/shelf"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/tuple"
)

// A run is sorted tuples, in the chunks from chunk up to end.
type run struct {
	number, chunk, end int64
	taken              int64 // From the first chunk.
	latest             int64
	chunks             *shelf.Shelf

	// Until its chunk is loaded, next has only a time.
	next    Tuple
	loaded  bool
	rest    value.Coder
	sources []*tuple.Source // Those that the chunk has named so far.
}

func (r *run) open(state component.State) {
	r.chunks = shelf.New(state, fmt.Sprint("waiting ", r.number))
}

// encode returns a chunk of the first arrivals. Each has the number of its source, which the first to use one spells out.
func (b *Buffer) encode(arrivals []arrival) (chunk []byte, rest []arrival) {
	c := value.Coder{Data: make([]byte, 0, chunkBytes+chunkBytes/16)}
	var sources []*tuple.Source
	var before int64
	for ; len(arrivals) > 0 && len(c.Data) < chunkBytes; arrivals = arrivals[1:] {
		a := &arrivals[0]
		known := slices.Index(sources, a.Source)
		if c.Count(known + 1); known < 0 {
			sources = append(sources, b.transferSource(&c, a.Source))
		}
		step := a.At - before
		c.Int(&step)
		c.Int(&a.Line)
		c.Count(a.Layout)
		c.Count(a.end - a.start)
		c.Data, before = append(c.Data, b.data[a.start:a.end]...), a.At
	}
	return c.Data, arrivals
}

func (b *Buffer) transferSource(c *value.Coder, source *tuple.Source) *tuple.Source {
	if !c.Flag(source != nil) {
		return nil
	}
	copied := *cmp.Or(source, &noSource)
	c.Text(&copied.Spout)
	c.Text(&copied.File)
	c.Text(&copied.Place)
	if copied.Replayed = c.Flag(copied.Replayed); source != nil || b.sources[copied] == nil {
		const most = 1 << 16
		if len(b.sources) > most {
			clear(b.sources)
		}
		b.sources[copied] = cmp.Or(source, &copied)
	}
	return b.sources[copied]
}

func (b *Buffer) decodeNext(r *run) {
	const maxLayouts = 1 << 20
	c, t := &r.rest, &r.next
	if known := c.Below(0, len(r.sources)+1); known > 0 {
		t.Source = r.sources[known-1]
	} else {
		t.Source = b.transferSource(c, nil)
		r.sources = append(r.sources, t.Source)
	}
	var step int64
	c.Int(&step)
	c.Int(&t.Line)
	t.At, t.Layout = t.At+step, c.Below(0, maxLayouts)
	size := min(c.Count(0), len(c.Data))
	t.Values, c.Data = c.Data[:size], c.Data[size:]
}

func (b *Buffer) load(r *run) error {
	chunk, err := b.state.Get(r.chunks.Key(int(r.chunk)))
	r.rest, r.sources, r.next, r.loaded = value.Coder{Data: slices.Clone(chunk), Reading: true}, nil, Tuple{}, true
	for range r.taken + 1 {
		b.decodeNext(r)
	}
	return cmp.Or(err, r.rest.Err)
}

// step moves the first run on to its next tuple.
func (b *Buffer) step(r *run) (err error) {
	if r.taken++; len(r.rest.Data) > 0 {
		b.decodeNext(r)
		err = r.rest.Err
	} else if err = b.state.Set(r.chunks.Key(int(r.chunk)), nil); err != nil || r.chunk+1 == r.end {
		heap.Pop(&b.runs)
		return err
	} else {
		r.chunk, r.taken = r.chunk+1, 0
		err = b.load(r)
	}
	heap.Fix(&b.runs, 0)
	return err
}

type runs []*run

func (h runs) Len() int      { return len(h) }
func (h runs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)   { *h = append(*h, r.(*run)) }

// Less puts a run that is not loaded first among those of its time, so that it is before its tuple has to be placed.
func (h runs) Less(i, j int) bool {
	a, b := h[i], h[j]
	if a.next.At == b.next.At && a.loaded != b.loaded {
		return b.loaded
	}
	return cmp.Or(compare(&a.next, &b.next), cmp.Compare(a.number, b.number)) < 0
}

func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return last
}
