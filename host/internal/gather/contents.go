package gather

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// A pile is a window's tuples. Each record of its log is a time and then the values.
type pile struct {
	window.Log
	tuples, bytes int64
}

func (p *pile) load(w window.Stored) {
	r := tuple.NewReader(w.Summary)
	p.tuples, p.bytes = window.NextInt(&r), window.NextInt(&r)
	p.Load(w.Place, &r)
}

func (p *pile) encode(dst []byte) []byte {
	return p.Append(tuple.AppendInt(tuple.AppendInt(dst, p.tuples), p.bytes))
}

type contents struct {
	*definition
	task component.Task

	in          *tuple.Batch
	rowsRead    []rowRead
	pile, other pile
	record      []byte
}

type rowRead struct {
	at       int64
	rejected bool // A tuple makes one dead letter, however many of its windows are full.
}

func (c *contents) Start(in *tuple.Batch) {
	c.in, c.rowsRead = in, slices.Grow(c.rowsRead[:0], in.Len())[:in.Len()]
}

func (c *contents) Read(row int, at int64) error {
	c.rowsRead[row] = rowRead{at: at}
	for i, field := range c.at[c.in.Input] {
		if v := c.in.Value(row, field); v.Kind() >= tuple.List && c.wrapped(v).Check() != nil {
			return fmt.Errorf("field %q: in a window, its lists and maps would be nested more than %d deep", c.names[i], tuple.MaxDepth)
		}
	}
	return nil
}

// wrapped returns v as deep in lists as it will be when emitted.
func (c *contents) wrapped(v tuple.Value) tuple.Value {
	if c.record = tuple.AppendListHeader(c.record[:0], 1); c.rows != nil {
		c.record = tuple.AppendListHeader(c.record, 1)
	}
	c.record = append(c.record, v...)
	return c.record
}

// keep adds a record to the pile, if there is room.
func (c *contents) keep(record []byte) bool {
	size := int64(len(record))
	for _, key := range c.keys {
		size += int64(len(key))
	}
	if c.pile.bytes+size > maxWindowBytes {
		return false
	}
	c.pile.tuples, c.pile.bytes = c.pile.tuples+1, c.pile.bytes+size
	c.pile.Add(record)
	return true
}

func (c *contents) overflow() string {
	return fmt.Sprintf(`its window has reached the limit of %d MiB, and is emitted without it. `+
		`Gather fewer "fields", shorten the windows, or use "aggregate"`, maxWindowBytes>>20)
}

func (c *contents) Add(dst []byte, w window.Stored, rows []int32) []byte {
	c.pile.load(w)
	for _, row := range rows {
		read := &c.rowsRead[row]
		c.record = tuple.AppendInt(c.record[:0], read.at)
		for _, field := range c.at[c.in.Input] {
			c.record = append(c.record, c.in.Value(int(row), field)...)
		}
		if !c.keep(c.record) && !read.rejected {
			read.rejected = true
			c.task.Reject(component.Letter{In: c.in.Slice(int(row), int(row)+1), Cause: c.overflow()})
		}
	}
	return c.pile.encode(dst)
}

func (c *contents) Merge(dst []byte, w, other window.Stored) []byte {
	c.pile.load(w)
	c.other.load(other)
	for record := range c.other.All() {
		if c.keep(record) {
			continue
		}
		r, key, fields := tuple.NewReader(slices.Clone(record)), w.Key(), map[string]tuple.Value{}
		r.Next()
		for _, name := range c.windows.By {
			fields[name.Text] = slices.Clone(key.Next())
		}
		for _, name := range c.names {
			fields[name] = r.Next()
		}
		c.task.Reject(component.Letter{Fields: fields, Cause: c.overflow()})
	}
	return c.pile.encode(dst)
}

// A cursor is how far a tuple's values have been emitted.
type cursor struct {
	at   int64
	next int
}

func (c *contents) Emit(out *tuple.Builder, w window.Stored) {
	c.pile.load(w)
	values, cursors := make([]byte, 0, c.pile.bytes), make([]cursor, 0, c.pile.tuples)
	for record := range c.pile.All() {
		r := tuple.NewReader(record)
		cursors = append(cursors, cursor{window.NextInt(&r), len(values)})
		values = append(values, record[len(record)-r.Len():]...)
	}
	slices.SortFunc(cursors, func(a, b cursor) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.next, b.next)) })
	take := func(i int) tuple.Value {
		r := tuple.NewReader(values[cursors[i].next:])
		v := r.Next()
		cursors[i].next += len(v)
		return v
	}
	list := make([]byte, 0, c.pile.bytes)
	if c.rows != nil {
		list = tuple.AppendListHeader(list, len(cursors))
		for i := range cursors {
			list = tuple.AppendMapHeader(list, len(c.keys))
			for _, key := range c.keys {
				list = append(append(list, key...), take(i)...)
			}
		}
		out.Value(list)
		return
	}
	for range c.names {
		list = tuple.AppendListHeader(list[:0], len(cursors))
		for i := range cursors {
			list = append(list, take(i)...)
		}
		out.Value(list)
	}
}

func (c *contents) Free(w window.Stored) {
	c.pile.load(w)
	c.pile.Free()
}
