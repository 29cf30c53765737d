package aggregate

import (
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// An accumulator keeps what one or more results need. It is window.Contents in small.
type accumulator interface {
	start(rows int)
	// read takes the values of a tuple: that of its field and, for a top, of its weight.
	read(row int, at int64, v, weight tuple.Value) error
	add(dst []byte, w window.Stored, rows []int32) []byte
	merge(dst []byte, w, other window.Stored) []byte
	free(w window.Stored)
	// result appends a value. It needs only the summary.
	result(dst, summary []byte, r *result) []byte
}

// small is for an accumulator that has only a summary.
type small struct{}

func (small) free(window.Stored) {}

// contents keeps a summary for each accumulator, one after another.
type contents struct {
	*Results
	accumulators []accumulator // By source.

	in     *tuple.Batch
	parts  [][]byte
	others [][]byte
	buffer []byte
}

// Open returns the contents of one task's windows.
func (r *Results) Open() window.Contents { return r.open() }

func (r *Results) open() *contents {
	c := &contents{Results: r}
	for _, s := range r.sources {
		c.accumulators = append(c.accumulators, s.open(r))
	}
	return c
}

func (c *contents) Start(in *tuple.Batch) {
	c.in = in
	for _, a := range c.accumulators {
		a.start(in.Len())
	}
}

func (c *contents) Read(row int, at int64) error {
	for i, a := range c.accumulators {
		s := &c.sources[i]
		var values [2]tuple.Value
		for j, field := range s.at[c.in.Input] {
			values[j] = c.in.Value(row, field)
		}
		if err := a.read(row, at, values[0], values[1]); err != nil {
			return fmt.Errorf("field %q: %w", s.fields[len(s.fields)-1].Text, err)
		}
	}
	return nil
}

func (c *contents) split(parts [][]byte, summary []byte) [][]byte {
	r := tuple.NewReader(summary)
	for range c.accumulators {
		parts = append(parts, window.NextBytes(&r))
	}
	return parts
}

func part(w window.Stored, parts [][]byte, i int) window.Stored {
	return window.Stored{Place: w.Part(byte(i)), Summary: parts[i]}
}

func (c *contents) Add(dst []byte, w window.Stored, rows []int32) []byte {
	c.parts = c.split(c.parts[:0], w.Summary)
	for i, a := range c.accumulators {
		c.buffer = a.add(c.buffer[:0], part(w, c.parts, i), rows)
		dst = tuple.AppendBytes(dst, c.buffer)
	}
	return dst
}

func (c *contents) Merge(dst []byte, w, other window.Stored) []byte {
	c.parts, c.others = c.split(c.parts[:0], w.Summary), c.split(c.others[:0], other.Summary)
	for i, a := range c.accumulators {
		c.buffer = a.merge(c.buffer[:0], part(w, c.parts, i), part(other, c.others, i))
		dst = tuple.AppendBytes(dst, c.buffer)
	}
	return dst
}

func (c *contents) Emit(out *tuple.Builder, w window.Stored) {
	c.parts = c.split(c.parts[:0], w.Summary)
	for i := range c.results {
		r := &c.results[i]
		c.buffer = c.accumulators[r.source].result(c.buffer[:0], c.parts[r.source], r)
		out.Value(c.buffer)
	}
}

func (c *contents) Free(w window.Stored) {
	c.parts = c.split(c.parts[:0], w.Summary)
	for i, a := range c.accumulators {
		a.free(part(w, c.parts, i))
	}
}

// A column holds what was read of each tuple of a batch.
type column[T any] []cell[T]

type cell[T any] struct {
	value   T
	present bool
}

func (c *column[T]) start(rows int) { *c = slices.Grow((*c)[:0], rows)[:rows] }

// absent reports whether v is null or empty text, which all but a count of tuples skip.
func absent(v tuple.Value) bool {
	return v.Kind() == tuple.Null || v.Kind() == tuple.Text && len(v.Content()) == 0
}
