package bytemap

import "github.com/zeebo/xxh3"

// GroupSize is few enough entries to stay in the processor's nearest cache until they are used.
const GroupSize = 64

// A Group is up to GroupSize keys that are about to be looked up. Its zero value is empty.
type Group struct {
	keys   []byte
	ends   [GroupSize + 1]int
	hashes [GroupSize]uint32
	n      int
	warmed [GroupSize]Ref
}

// Add copies a key, and reports whether the group is now full.
func (g *Group) Add(key []byte) (full bool) {
	g.keys, g.hashes[g.n] = append(g.keys, key...), uint32(xxh3.Hash(key)>>32)
	g.n++
	g.ends[g.n] = len(g.keys)
	return g.n == GroupSize
}

// Len returns the number of keys.
func (g *Group) Len() int { return g.n }

// Key returns one of the keys.
func (g *Group) Key(i int) []byte { return g.keys[g.ends[i]:g.ends[i+1]] }

// Reset drops the keys.
func (g *Group) Reset() { g.keys, g.n = g.keys[:0], 0 }

// Warm brings the entries of g's keys into the processor's cache. A lookup waits for a slot and then
// for a record. Taking each stage for all the keys, with no branch, lets those waits overlap.
func (m *Map) Warm(g *Group) {
	if len(m.entries) == 0 {
		return
	}
	const firstRef, usualBytes = 1 << offsetBits, 44
	mask, warmed := uint32(len(m.slots)-1), g.warmed[:g.n]
	for i := range warmed {
		warmed[i] = Ref(m.slots[g.hashes[i]&mask])
	}
	for i, ref := range warmed {
		record := m.at(max(ref, firstRef))
		warmed[i] = Ref(record[0] + record[min(len(record)-1, usualBytes)]) // Stored, or the compiler would drop the loads.
	}
}

// WarmIn is Warm for a store of any kind. It does nothing unless that keeps its keys in Maps, and says so with such a method.
func (g *Group) WarmIn(store any) {
	if warmer, ok := store.(interface{ Warm(*Group) }); ok {
		warmer.Warm(g)
	}
}

// AddOf is Add for one of g's keys.
func (m *Map) AddOf(g *Group, i int, value []byte) (ref Ref, added bool) {
	return m.add(g.Key(i), uint64(g.hashes[i]), value)
}
