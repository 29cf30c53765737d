package join

import (
	"encoding/binary"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

const startBytes = 8

// A bucket is the tuples of one key in one stretch of time. It is stored under the key and its start.
type bucket struct {
	key    []byte
	exists bool
	shelf  []shelf // By input.
	timers int64   // A bit for each slot that has one.
	// shown is how many tuples each shelf nearby had when a run last ended with this bucket open, or
	// is empty. The incomplete combinations of those were emitted then.
	shown []int64
}

// A shelf is one input's tuples in a bucket, in order of arrival. Each is its time, and then its fields outside the key.
type shelf struct {
	tuples, bytes    int64
	earliest, latest int64
	log              window.Log
}

func (b *bucket) load(store *window.Store, owner []byte, start int64) (size int) {
	b.key = binary.BigEndian.AppendUint64(append(b.key[:0], owner...), uint64(start))
	stored := store.Get(b.key)
	b.decode(store.Place(b.key), stored)
	return len(stored)
}

func (b *bucket) decode(place window.Place, stored []byte) {
	r := tuple.NewReader(stored)
	b.exists, b.timers, b.shown = stored != nil, window.NextInt(&r), b.shown[:0]
	for i := range b.shelf {
		s := &b.shelf[i]
		if s.tuples, s.bytes = window.NextInt(&r), 0; s.tuples == 0 {
			s.log.Load(place.Part(byte(i)), new(tuple.Reader))
			continue
		}
		s.bytes, s.earliest = window.NextInt(&r), window.NextInt(&r)
		s.latest = s.earliest + window.NextInt(&r)
		s.log.Load(place.Part(byte(i)), &r)
	}
	for r.Len() > 0 {
		b.shown = append(b.shown, window.NextInt(&r))
	}
}

func (b *bucket) encode(dst []byte) []byte {
	dst = tuple.AppendInt(dst, b.timers)
	for i := range b.shelf {
		s := &b.shelf[i]
		if dst = tuple.AppendInt(dst, s.tuples); s.tuples > 0 {
			dst = s.log.Append(tuple.AppendInt(tuple.AppendInt(tuple.AppendInt(dst, s.bytes), s.earliest), s.latest-s.earliest))
		}
	}
	for _, n := range b.shown {
		dst = tuple.AppendInt(dst, n)
	}
	return dst
}

func (b *bucket) free(store *window.Store) {
	for i := range b.shelf {
		b.shelf[i].log.Free()
	}
	store.Set(b.key, nil)
}

func (s *shelf) add(at int64, record []byte) {
	if s.tuples == 0 {
		s.earliest, s.latest = at, at
	}
	s.tuples, s.bytes = s.tuples+1, s.bytes+int64(len(record))
	s.earliest, s.latest = min(s.earliest, at), max(s.latest, at)
	s.log.Add(record)
}

func splitRecord(record []byte) (at int64, fields []byte) {
	at, size := binary.Varint(record)
	return at, record[size:]
}

func splitKey(key []byte) (owner []byte, start int64) {
	end := len(key) - startBytes
	return key[:end], int64(binary.BigEndian.Uint64(key[end:]))
}

func encodeNames(names []string) []byte {
	encoded := tuple.AppendListHeader(nil, len(names))
	for _, name := range names {
		encoded = tuple.AppendText(encoded, name)
	}
	return encoded
}

// Show returns how many tuples of each input an entry of state holds, for "topohost state".
func Show(layout component.StateLayout, suffix, stored []byte) tuple.Value {
	if len(suffix) < startBytes || len(layout.Detail) == 0 {
		return nil
	}
	var shown, counts window.Members
	_, start := splitKey(suffix[:startBytes])
	shown.Add("from", tuple.AppendText(nil, eventtime.AppendLabel(nil, start)))
	if len(suffix) > startBytes {
		shown.Add("chunk_bytes", tuple.AppendInt(nil, int64(len(stored))))
		return shown.Map()
	}
	names, n := tuple.Value(layout.Detail).Items()
	b := bucket{shelf: make([]shelf, n)}
	b.decode(window.Place{}, stored)
	for _, s := range b.shelf {
		counts.Add(string(names.Next().Content()), tuple.AppendInt(nil, s.tuples))
	}
	shown.Add("tuples", counts.Map())
	return shown.Map()
}
