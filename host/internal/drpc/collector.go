package drpc

import (
	"context"
	"fmt"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// entryBytes is about what a map and its slices add to each entry.
const entryBytes = 96

// A collector is one task of collect.
type collector struct {
	*collect
	task request.Task
	sums window.Contents // May be nil.

	touched []*group // By the present batch.
	key     tuple.Key
	buffer  []byte
}

// A pile is what a task has of one request. It is the state of its sums, which is never stored.
type pile struct {
	request   *request.Request
	byKey     map[string]*group
	groups    []*group // In order of arrival.
	members   map[string][]byte
	store     *window.Store
	uncharged int // Bytes.
}

// A group is the tuples of a request that have one key.
type group struct {
	pile    *pile
	key     tuple.Key
	tuples  int
	lists   [][]byte // The items of each.
	summary []byte
	rows    []int32 // Of the present batch.
}

func (p *pile) Get(key []byte) ([]byte, error) { return p.members[string(key)], nil }

func (p *pile) Set(key, value []byte) error {
	old, known := p.members[string(key)]
	if p.uncharged += len(value) - len(old); !known {
		p.uncharged += len(key) + entryBytes
	}
	if len(value) == 0 {
		p.members[string(key)] = nil
	} else {
		p.members[string(key)] = append(old[:0], value...)
	}
	return nil
}

func (g *group) stored() window.Stored {
	return window.Stored{Place: g.pile.store.Place(g.key), Summary: g.summary}
}

func (c *collector) pileOf(r *request.Request) *pile {
	if held, has := r.Held.Load(c); has {
		return held.(*pile)
	}
	p := &pile{request: r, byKey: map[string]*group{}, members: map[string][]byte{}}
	p.store = window.NewStore(p)
	r.Held.Store(c, p)
	return p
}

func (c *collector) groupOf(p *pile, key tuple.Key) *group {
	g := p.byKey[string(key)]
	if g == nil {
		g = &group{pile: p, key: append(tuple.Key{}, key...), lists: make([][]byte, len(c.gathered))}
		p.byKey[string(key)], p.groups, p.uncharged = g, append(p.groups, g), p.uncharged+2*(len(key)+entryBytes)
	}
	return g
}

func (c *collector) Process(_ context.Context, in tuple.Batch) error {
	if c.sums != nil {
		c.sums.Start(&in)
	}
	component.Steps(c.task, &in, func(row int) error { return c.file(&in, row) })
	for _, g := range c.touched {
		if c.sums != nil {
			c.buffer = c.sums.Add(c.buffer[:0], g.stored(), g.rows)
			g.pile.uncharged += len(c.buffer) - len(g.summary)
			g.summary = append(g.summary[:0], c.buffer...)
		}
		if g.rows = g.rows[:0]; g.pile.uncharged != 0 {
			g.pile.request.Charge(c.name, g.pile.uncharged)
			g.pile.uncharged = 0
		}
	}
	clear(c.touched)
	c.touched = c.touched[:0]
	return nil
}

func (c *collector) file(in *tuple.Batch, row int) error {
	r := request.Of(in.Origin(row))
	if r == nil {
		return errNoRequest
	} else if r.Over() {
		return nil
	}
	if c.sums != nil {
		if err := c.sums.Read(row, 0); err != nil {
			return err
		}
	}
	c.key = in.Key(c.key, row, c.byAt[in.Input])
	g := c.groupOf(c.pileOf(r), c.key)
	for i, field := range c.gatheredAt[in.Input] {
		v := in.Value(row, field)
		if v.Kind() >= tuple.List {
			if c.buffer = append(tuple.AppendListHeader(c.buffer[:0], 1), v...); tuple.Value(c.buffer).Check() != nil {
				return fmt.Errorf("field %q: in a list, its lists and maps would be nested more than %d deep", c.gathered[i], tuple.MaxDepth)
			}
		}
		g.lists[i], g.pile.uncharged = append(g.lists[i], v...), g.pile.uncharged+len(v)
	}
	if len(g.rows) == 0 {
		c.touched = append(c.touched, g)
	}
	g.rows, g.tuples = append(g.rows, int32(row)), g.tuples+1
	return nil
}

// Advance emits for the requests that are complete.
func (c *collector) Advance(context.Context) (component.Backlog, error) {
	for _, complete := range c.task.Mailbox().Take() {
		if !complete.Over() {
			p := c.pileOf(complete.Request)
			if len(c.by) == 0 && len(p.groups) == 0 {
				c.groupOf(p, tuple.Key{0, 0})
			}
			for _, g := range p.groups {
				c.emit(g, complete.Origin())
			}
		}
		complete.Held.Delete(c)
		c.task.Ack(complete.Edge)
	}
	return component.Backlog{}, nil
}

func (c *collector) emit(g *group, origin tuple.Origin) {
	out := c.task.Output(0)
	for _, field := range c.keep {
		if field.Text == component.ArgsField {
			out.Text(g.pile.request.Args)
		} else {
			out.Text(g.pile.request.AppendInfo(nil))
		}
	}
	for key := tuple.NewReader(g.key.Values()); key.Len() > 0; {
		out.Value(key.Next())
	}
	if c.sums != nil {
		c.sums.Emit(out, g.stored())
	}
	for _, items := range g.lists {
		out.Value(append(tuple.AppendListHeader(nil, g.tuples), items...))
	}
	out.End(origin)
}
