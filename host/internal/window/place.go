package window

import (
	"cmp"
	"encoding/binary"
	"iter"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A store is a task's state. It keeps the first error for the end of the call, which then ends the run.
type store struct {
	state component.State
	err   error
	key   []byte
}

func (s *store) get(key []byte) []byte {
	value, err := s.state.Get(key)
	s.err = cmp.Or(s.err, err)
	return value
}

func (s *store) set(key, value []byte) { s.err = cmp.Or(s.err, s.state.Set(key, value)) }

// A Place is where a window keeps what is too large to rewrite for each batch: one Log, and values by member.
type Place struct {
	store *store
	head  []byte
	part  byte
}

// Part returns one of the window's 256 places.
func (p Place) Part(n byte) Place { return Place{p.store, p.head, n} }

// Key returns a Reader over the values of the window's "by" fields.
func (p Place) Key() tuple.Reader {
	owner, _ := splitID(p.head)
	return tuple.NewReader(tuple.Key(owner).Values())
}

// Get returns a member's value, or nil. It is valid until the next use of any Place.
func (p Place) Get(member []byte) []byte { return p.store.get(p.key(memberTag, member)) }

// Set changes a member's value. An empty one deletes it.
func (p Place) Set(member, value []byte) { p.store.set(p.key(memberTag, member), value) }

func (p Place) key(tag byte, rest []byte) []byte {
	p.store.key = append(append(append(p.store.key[:0], p.head...), p.part, tag), rest...)
	return p.store.key
}

func (p Place) chunkKey(n int64) []byte {
	var number [8]byte
	binary.BigEndian.PutUint64(number[:], uint64(n))
	return p.key(chunkTag, number[:])
}

const chunkBytes = 2 << 10

// A Log is a list that only grows. Its end is kept in the summary, so a short one costs
// no key of its own. The rest is in chunks, each of which is written once.
type Log struct {
	place  Place
	chunks int64
	tail   []byte
}

// Load reads what Append stored. If r is at its end, the log is empty.
func (l *Log) Load(place Place, r *tuple.Reader) {
	l.place, l.chunks, l.tail = place, NextInt(r), append(l.tail[:0], NextBytes(r)...)
}

// Append appends the log's part of a summary.
func (l *Log) Append(dst []byte) []byte {
	return tuple.AppendBytes(tuple.AppendInt(dst, l.chunks), l.tail)
}

// Add copies record to the end.
func (l *Log) Add(record []byte) {
	if l.tail = tuple.AppendBytes(l.tail, record); len(l.tail) >= chunkBytes {
		l.place.store.set(l.place.chunkKey(l.chunks), l.tail)
		l.chunks, l.tail = l.chunks+1, l.tail[:0]
	}
}

// All yields the records in order. Each is valid until the next.
func (l *Log) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var copied []byte
		for n := range l.chunks + 1 {
			chunk := l.tail
			if n < l.chunks {
				copied = append(copied[:0], l.place.store.get(l.place.chunkKey(n))...)
				chunk = copied
			}
			for r := tuple.NewReader(chunk); r.Len() > 0; {
				if !yield(NextBytes(&r)) {
					return
				}
			}
		}
	}
}

// Free deletes the chunks.
func (l *Log) Free() {
	for n := range l.chunks {
		l.place.store.set(l.place.chunkKey(n), nil)
	}
}
