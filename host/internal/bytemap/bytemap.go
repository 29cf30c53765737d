// Package bytemap maps bytes to bytes without giving the collector pointers to follow.
//
// State and table rows pass through it by the million. Entries are numbered in
// the order they were added, and can only be dropped all together.
package bytemap

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// A Map is ready to use at its zero value.
type Map struct {
	slots   []uint64 // The top half of a key's hash, then its entry's number plus one.
	entries []entry
	arena   []byte // Each key followed by its value.
}

type entry struct {
	offset           int
	keyLen, valueLen uint32
}

// Len returns the number of entries.
func (m *Map) Len() int { return len(m.entries) }

// Size returns the memory that the entries take, in bytes.
func (m *Map) Size() int {
	const entryOverhead = 32 // The entry and its share of the slots.
	return len(m.arena) + entryOverhead*len(m.entries)
}

// Key returns the key of entry i. Like Value, it is valid until the map changes.
func (m *Map) Key(i int) []byte {
	e := m.entries[i]
	return m.arena[e.offset : e.offset+int(e.keyLen)]
}

// Value returns the value of entry i.
func (m *Map) Value(i int) []byte {
	e := m.entries[i]
	start := e.offset + int(e.keyLen)
	end := start + int(e.valueLen)
	return m.arena[start:end:end]
}

// Find returns the number of key's entry, or -1.
func (m *Map) Find(key []byte) int {
	if len(m.entries) == 0 {
		return -1
	}
	i, _ := m.probe(key, xxh3.Hash(key)>>32)
	return i
}

// Add returns the number of key's entry. If there is none it adds one that holds value.
func (m *Map) Add(key, value []byte) (i int, added bool) {
	if 3*len(m.entries) >= 2*len(m.slots) {
		m.grow()
	}
	hash := xxh3.Hash(key) >> 32
	i, slot := m.probe(key, hash)
	if i >= 0 {
		return i, false
	}
	m.entries = append(m.entries, m.store(key, value))
	m.slots[slot] = hash<<32 | uint64(len(m.entries))
	return len(m.entries) - 1, true
}

// Replace changes the value of entry i.
func (m *Map) Replace(i int, value []byte) {
	if old := m.Value(i); len(value) <= len(old) {
		m.entries[i].valueLen = uint32(copy(old, value))
		return
	}
	m.entries[i] = m.store(m.Key(i), value)
}

// Reset drops all entries and keeps the memory.
func (m *Map) Reset() {
	// Slots left over from a large load would make every later reset slow.
	if len(m.slots) > 64*(len(m.entries)+16) {
		m.slots = nil
	}
	clear(m.slots)
	m.entries, m.arena = m.entries[:0], m.arena[:0]
}

func (m *Map) store(key, value []byte) entry {
	e := entry{len(m.arena), uint32(len(key)), uint32(len(value))}
	// Doubling copies far less than the 25% steps that append takes at this size.
	if need := len(m.arena) + len(key) + len(value); need > cap(m.arena) {
		m.arena = append(make([]byte, 0, max(need, 2*cap(m.arena))), m.arena...)
	}
	m.arena = append(append(m.arena, key...), value...)
	return e
}

// probe returns key's entry, or -1 and the slot where it belongs.
func (m *Map) probe(key []byte, hash uint64) (i int, slot uint64) {
	mask := uint64(len(m.slots) - 1)
	for slot = hash & mask; m.slots[slot] != 0; slot = (slot + 1) & mask {
		if s := m.slots[slot]; s>>32 == hash {
			if i = int(uint32(s)) - 1; bytes.Equal(m.Key(i), key) {
				return i, slot
			}
		}
	}
	return -1, slot
}

func (m *Map) grow() {
	old := m.slots
	m.slots = make([]uint64, max(16, 2*len(old)))
	m.entries = append(make([]entry, 0, 2*len(m.slots)/3+1), m.entries...)
	mask := uint64(len(m.slots) - 1)
	for _, s := range old {
		if s != 0 {
			slot := s >> 32 & mask
			for m.slots[slot] != 0 {
				slot = (slot + 1) & mask
			}
			m.slots[slot] = s
		}
	}
}
