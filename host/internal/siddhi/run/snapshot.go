package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

const snapshotFormat = 1

// Snapshot appends the machine's state to dst.
func (m *Machine) Snapshot(dst []byte) []byte {
	c := &value.Coder{Data: dst}
	m.transferHead(c)
	for _, b := range m.blocks {
		if !slices.Contains(m.unstarted, b) {
			part := &value.Coder{}
			b.transfer(part)
			c.Text(&b.Identity)
			c.Count(len(part.Data))
			c.Data = append(c.Data, part.Data...)
		}
	}
	return c.Data
}

// Restore is for a new machine. The snapshot may be of another version of the app: each query or partition
// that has not changed gets its state, and it returns how many others had any stored.
func (m *Machine) Restore(snapshot []byte) (lost int, err error) {
	c := &value.Coder{Data: snapshot, Reading: true}
	if format := m.transferHead(c); format > snapshotFormat {
		return 0, fmt.Errorf("the state has format %d, which a newer topohost wrote", format)
	}
	m.unstarted = slices.Clone(m.unstarted)
	for len(c.Data) > 0 {
		var identity string
		c.Text(&identity)
		size := min(c.Count(0), len(c.Data))
		part := &value.Coder{Data: c.Data[:size], Reading: true}
		c.Data = c.Data[size:]
		at := slices.IndexFunc(m.unstarted, func(b *block) bool { return b.Identity == identity })
		if at < 0 {
			lost++
			continue
		}
		if m.unstarted[at].transfer(part); part.Err != nil {
			return 0, part.Err
		}
		m.unstarted = slices.Delete(m.unstarted, at, at+1)
	}
	if c.Err == nil && m.now != Never {
		m.start(m.now)
	}
	return lost, c.Err
}

func (m *Machine) transferHead(c *value.Coder) (format int64) {
	format = snapshotFormat
	c.Int(&format)
	c.Int(&m.now)
	c.Int(&m.order)
	c.Text(&m.seed)
	return format
}

func (b *block) transfer(c *value.Coder) {
	for _, q := range b.queries {
		for i := range q.sides {
			c.Int(&q.sides[i].anchor)
		}
		if q.repeats.transfer(c); q.pattern != nil {
			q.pattern.rankByAge()
		}
	}
	instances := slices.Collect(b.inOrder.items())
	value.Slice(c, &instances, func(in **instance) {
		var key string
		if !c.Reading {
			key = (*in).key
		}
		if c.Text(&key); c.Reading {
			*in = b.add(key)
		}
		(*in).transfer(c)
	})
	for _, q := range b.queries {
		if q.pattern != nil && c.Reading {
			q.pattern.sortByAge()
		}
	}
}

func (r *repeats) transfer(c *value.Coder) {
	queue := r.queue
	value.Slice(c, &queue, func(item *repeat) {
		c.Text(&item.key)
		if c.Int(&item.since); c.Reading && r.query.Alert != nil && r.query.Alert.Suppress > 0 {
			r.add(*item)
		}
	})
}

func (in *instance) transfer(c *value.Coder) {
	m := in.block.machine
	if m.transferTimer(c, &in.purge); in.block.Purge == 0 { // Annotations may have changed.
		m.timers.cancel(&in.purge)
	} else if !in.purge.isSet() {
		m.set(&in.purge, m.now+in.block.Purge)
	}
	for i := range in.states {
		s := &in.states[i]
		for slot := range s.windows {
			s.windows[slot].transfer(c)
		}
		if s.transferGroups(c); s.matcher != nil {
			s.matcher.transfer(c)
		}
	}
}

func transferEvent(c *value.Coder, e *Event, stream *check.Stream) *Event {
	if c.Reading {
		e = &Event{Values: make([]value.Value, len(stream.Types))}
		e.kept = e
	}
	c.Int(&e.At)
	for i := range e.Values {
		c.Value(&e.Values[i])
	}
	return e
}

func transferEvents(c *value.Coder, events []*Event, stream *check.Stream) []*Event {
	value.Slice(c, &events, func(e **Event) {
		if read := transferEvent(c, *e, stream); c.Reading {
			*e = read
		}
	})
	return events
}

func (w *window) transfer(c *value.Coder) {
	stream := w.state.query.Sources[w.slot].Stream
	held, open := transferEvents(c, w.held, stream), transferEvents(c, w.open, stream)
	c.Int(&w.count)
	c.Int(&w.end)
	if w.machine().transferTimer(c, &w.timer); c.Reading {
		for _, e := range held {
			w.push(e)
		}
		w.open = open
		w.machine().held += len(open)
	}
}

func (s *state) transferGroups(c *value.Coder) {
	q, groups := s.query, slices.Collect(s.allGroups())
	value.Slice(c, &groups, func(at **group) {
		var key string
		if !c.Reading {
			key = (*at).key
		}
		if c.Text(&key); c.Reading {
			*at = s.addGroup(key)
			s.counted.push(&(*at).place, *at)
		}
		g := *at
		c.Int(&g.members)
		for _, total := range g.totals {
			total.Transfer(c)
		}
		if g.recent = transferEvents(c, g.recent, q.Sources[0].Stream); !q.remembers {
			g.recent = nil
		}
		if c.Flag(g.gathered != nil) {
			g.gathered = transferEvent(c, g.gathered, q.Into)
			c.Int(&g.order)
		}
		s.measure(g)
	})
}

func (m *matcher) transfer(c *value.Coder) {
	var read []*waiter
	matches := slices.Collect(m.matches.items())
	value.Slice(c, &matches, func(at **match) {
		if c.Reading {
			*at = m.newMatch()
		}
		m.transferMatch(c, *at)
		for w := (*at).waiters; w != nil && c.Reading; w = w.sibling {
			read = append(read, w)
		}
	})
	slices.SortFunc(read, func(a, b *waiter) int { return cmp.Compare(a.order, b.order) })
	for _, w := range read {
		m.enqueue(w)
	}
}

func (m *matcher) transferMatch(c *value.Coder, p *match) {
	if c.Flag(p.age.linked()) {
		if c.Reading {
			m.started.push(&p.age, p) // sortByAge finds its place.
			m.count(1)
		}
		c.Int(&p.first)
		c.Int(&p.rank)
	}
	p.step, p.owed = int32(c.Below(int(p.step), len(m.Steps))), int32(c.Below(int(p.owed)+1, len(m.Steps)+1))-1
	p.spoiled = c.Flag(p.spoiled)
	for slot := range m.arms {
		for _, e := range transferEvents(c, p.of(slot), m.arms[slot].Stream) {
			if c.Reading {
				m.collect(p, slot, e)
			}
		}
	}
	// They are read back in their order, since that is the order in which their timers are set again.
	last := &p.waiters
	for ; c.Flag(*last != nil); last = &(*last).sibling {
		var slot int
		if !c.Reading {
			slot = (*last).arm.slot
		}
		if slot = c.Below(slot, len(m.arms)); c.Reading {
			*last = newWaiter(p, &m.arms[slot], nil)
		}
		if c.Int(&(*last).order); (*last).timer != nil {
			m.machine.transferTimer(c, (*last).timer)
		}
	}
}

func (p *pattern) rankByAge() {
	var rank int64
	for _, list := range []*link[match]{&p.eventless, &p.started} {
		for waiting := range list.items() {
			waiting.rank, rank = rank, rank+1
		}
	}
}

func (p *pattern) sortByAge() {
	for _, read := range slices.SortedStableFunc(p.started.items(), func(a, b *match) int { return cmp.Compare(a.rank, b.rank) }) {
		if read.age.unlink(); read.first == Never {
			p.eventless.push(&read.age, read)
		} else {
			p.started.push(&read.age, read)
		}
	}
}
