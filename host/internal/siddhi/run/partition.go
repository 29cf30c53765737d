package run

import (
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/siddhi/check"
)

// A block has an instance for each key of a partition, or else just one.
type block struct {
	*check.Block
	machine   *Machine
	queries   []*query
	instances map[string]*instance
	inOrder   link[instance]
	inner     map[*check.Stream]*route
	// keepsKeys says that it matters whether a key has been seen, even if nothing is held for it.
	keepsKeys bool
}

// An instance is the state of a block's queries for one key.
type instance struct {
	block   *block
	key     string
	place   link[instance]
	states  []state
	purge   timer
	touched bool
}

// A route takes a stream's events to the queries of one block that read it.
type route struct {
	block   *block
	keys    []key // Nil if every instance gets every event.
	readers []reader
	frame   frame
}

type key struct {
	when  condition
	value expression
}

// A reader lists a query's slots for one stream, in the order in which they are served.
type reader struct {
	query int
	slots []int
}

func (m *Machine) newBlock(checked *check.Block) *block {
	b := &block{Block: checked, machine: m, instances: map[string]*instance{}, inner: map[*check.Stream]*route{}}
	routes := map[*check.Stream]*route{}
	for index, q := range checked.Queries {
		b.queries = append(b.queries, m.newQuery(q))
		for slot, source := range q.Sources {
			if routes[source.Stream] == nil {
				routes[source.Stream] = b.newRoute(source.Stream)
			}
			r := routes[source.Stream]
			if n := len(r.readers); n == 0 || r.readers[n-1].query != index {
				r.readers = append(r.readers, reader{query: index})
			}
			last := &r.readers[len(r.readers)-1]
			if last.slots = append(last.slots, slot); q.Pattern != nil {
				b.queries[index].pattern.laterStepsFirst(last.slots)
			}
		}
	}
	return b
}

func (b *block) newRoute(stream *check.Stream) *route {
	m, r := b.machine, &route{block: b}
	if stream.Inner {
		b.inner[stream] = r
		return r
	}
	for _, k := range b.Keys[stream] {
		r.keys = append(r.keys, key{m.condition(k.When), m.expression(k.Value)})
	}
	b.keepsKeys = b.keepsKeys || r.keys == nil
	m.routes[stream.Index] = append(m.routes[stream.Index], r)
	return r
}

func (r *route) deliver(events []*Event) {
	if r.keys == nil {
		// A query may give the partition new keys meanwhile. They come after the last of now.
		for at, last := r.block.inOrder.next, r.block.inOrder.previous; at != nil && at.item != nil; at = at.next {
			if r.give(at.item, events); at == last {
				break
			}
		}
		return
	}
	// Neighbours with the same key stay one chunk.
	var held *instance
	start, end := 0, 0
	for i, e := range events {
		for _, k := range r.keys {
			if to := r.instance(k, e); to == nil {
				continue
			} else if to != held || end != i {
				r.give(held, events[start:end])
				held, start = to, i
			}
			end = i + 1
		}
	}
	r.give(held, events[start:end])
}

func (r *route) keyOf(k key, e *Event) (text string, has bool) {
	if r.frame.candidate, r.frame.at = e, e.At; !k.when(&r.frame) {
		return "", false
	}
	v := k.value(&r.frame)
	return v.String(), !v.IsNull()
}

// instance returns nil for an event that has no such key.
func (r *route) instance(k key, e *Event) *instance {
	text, has := r.keyOf(k, e)
	if !has {
		return nil
	}
	b := r.block
	found := b.instances[text]
	if found == nil {
		found = b.add(strings.Clone(text))
		found.start()
	}
	if found.touch(); b.Purge > 0 {
		b.machine.set(&found.purge, b.machine.now+b.Purge)
	}
	return found
}

func (r *route) give(to *instance, events []*Event) {
	if to == nil {
		return
	}
	for _, reader := range r.readers {
		to.states[reader.query].receive(events, reader.slots)
	}
}

func (b *block) add(key string) *instance {
	added := &instance{block: b, key: key, states: make([]state, len(b.queries))}
	added.purge.owner = added
	for i, q := range b.queries {
		added.states[i].open(q, added)
	}
	b.instances[key] = added
	b.inOrder.push(&added.place, added)
	b.machine.held++
	return added
}

func (in *instance) start() {
	for i := range in.states {
		if matcher := in.states[i].matcher; matcher != nil {
			matcher.begin()
		}
	}
}

func (in *instance) touch() {
	if !in.touched && !in.block.keepsKeys {
		in.touched, in.block.machine.touched = true, append(in.block.machine.touched, in)
	}
}

// tidy forgets the keys that hold nothing. It waits until no query is at work, since they can re-enter a partition.
func (m *Machine) tidy() {
	for i, in := range m.touched {
		in.touched, m.touched[i] = false, nil
		if in.place.linked() && !slices.ContainsFunc(in.states, func(s state) bool { return !s.idle() }) {
			in.remove()
		}
	}
	m.touched = m.touched[:0]
}

func (in *instance) ring() { in.remove() }

func (in *instance) remove() {
	for i := range in.states {
		in.states[i].close()
	}
	in.place.unlink()
	delete(in.block.instances, in.key)
	in.block.machine.timers.cancel(&in.purge)
	in.block.machine.held--
}
