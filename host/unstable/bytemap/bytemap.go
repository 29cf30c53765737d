// Package bytemap maps bytes to bytes without giving the collector pointers to follow.
//
// State and table rows pass through it by the million, and its cost is cache
// misses: so a key lies next to its value, and a lookup touches one slot and one
// record. Entries can only be dropped all together, and their memory is recycled.
package bytemap

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sync"

	"github.com/zeebo/xxh3"
)

// A Ref locates an entry, until Reset. The zero Ref is no entry.
//
// It is a chunk's number, from 1, and then an offset in units. A record there is
// three 32-bit words (the key's length, the value's, and the Ref of the value if it
// has outgrown its place), the key and the value.
type Ref uint32

const (
	chunkBytes  = 64 << 10
	unitBytes   = 4
	offsetBits  = 14
	headerBytes = 12
	markBit     = 1 << 31 // In the key's length.
)

var spareChunks = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// A Map is ready to use at its zero value. It holds at least 2 GiB.
type Map struct {
	slots   []uint64 // The top half of a key's hash, then its Ref.
	entries []Ref
	chunks  [][]byte
	free    Ref // The start of the unused part of the chunk being filled.
	room    int
	bytes   int
}

// Len returns the number of entries.
func (m *Map) Len() int { return len(m.entries) }

// Entries returns the entries in the order they were added.
func (m *Map) Entries() []Ref { return m.entries }

// Size returns the memory that the entries take, in bytes.
func (m *Map) Size() int {
	const indexBytes = 28 // An entry's Ref and its share of the slots.
	return m.bytes + indexBytes*len(m.entries)
}

func (m *Map) at(ref Ref) []byte {
	return m.chunks[ref>>offsetBits-1][ref&(1<<offsetBits-1)*unitBytes:]
}

func keyLength(record []byte) uint32 { return binary.LittleEndian.Uint32(record) &^ markBit }

// Key returns an entry's key.
func (m *Map) Key(ref Ref) []byte {
	record := m.at(ref)
	return record[headerBytes : headerBytes+keyLength(record)]
}

// Value returns an entry's value, which is valid until it is replaced.
func (m *Map) Value(ref Ref) []byte {
	record := m.at(ref)
	length := binary.LittleEndian.Uint32(record[4:])
	if moved := binary.LittleEndian.Uint32(record[8:]); moved != 0 {
		return m.at(Ref(moved))[:length:length]
	}
	return record[headerBytes+keyLength(record):][:length:length]
}

// Mark sets a flag that each entry has for its owner's use, and returns what it was.
func (m *Map) Mark(ref Ref, marked bool) (was bool) {
	record := m.at(ref)
	word := keyLength(record)
	was = binary.LittleEndian.Uint32(record) != word
	if marked {
		word |= markBit
	}
	binary.LittleEndian.PutUint32(record, word)
	return was
}

// Find returns key's entry, or 0.
func (m *Map) Find(key []byte) Ref {
	if len(m.slots) == 0 {
		return 0
	}
	ref, _ := m.probe(key, xxh3.Hash(key)>>32)
	return ref
}

// Add returns key's entry. If there is none it adds one that holds value.
func (m *Map) Add(key, value []byte) (ref Ref, added bool) {
	return m.add(key, xxh3.Hash(key)>>32, value)
}

func (m *Map) add(key []byte, hash uint64, value []byte) (ref Ref, added bool) {
	if 2*len(m.entries) >= len(m.slots) {
		m.grow()
	}
	ref, slot := m.probe(key, hash)
	if ref != 0 {
		return ref, false
	}
	ref = m.Append(key, value)
	m.slots[slot] = hash<<32 | uint64(ref)
	return ref, true
}

// Append adds an entry that Find will not see, to a map that is only used as a list.
func (m *Map) Append(key, value []byte) Ref {
	ref := m.allocate(headerBytes + len(key) + len(value))
	record := m.at(ref)
	binary.LittleEndian.PutUint32(record, uint32(len(key)))
	binary.LittleEndian.PutUint64(record[4:], uint64(len(value)))
	copy(record[headerBytes+copy(record[headerBytes:], key):], value)
	m.entries = append(m.entries, ref)
	return ref
}

// Replace changes an entry's value.
func (m *Map) Replace(ref Ref, value []byte) {
	record, place := m.at(ref), m.Value(ref)
	if moved := binary.LittleEndian.Uint32(record[8:]); moved != 0 {
		place = m.at(Ref(moved))[:roomFor(len(place))]
	}
	if len(value) > len(place) {
		moved := m.allocate(roomFor(len(value)))
		binary.LittleEndian.PutUint32(record[8:], uint32(moved))
		place = m.at(moved)
	}
	binary.LittleEndian.PutUint32(record[4:], uint32(copy(place, value)))
}

// roomFor adds up to a quarter to the place of a value that has outgrown one. Old
// places last until Reset, so a value that moved whenever it grew would leave the square of its size behind.
func roomFor(size int) int {
	step := 1 << max(0, bits.Len(uint(size))-3)
	return (size + step - 1) &^ (step - 1)
}

// Reset drops all entries.
func (m *Map) Reset() {
	for _, chunk := range m.chunks {
		if len(chunk) == chunkBytes {
			spareChunks.Put((*[chunkBytes]byte)(chunk))
		}
	}
	// Slots left over from a large load would make every later reset slow.
	if len(m.slots) > 8*(len(m.entries)+16) {
		m.slots, m.entries = nil, nil
	}
	clear(m.slots)
	clear(m.chunks)
	*m = Map{slots: m.slots, entries: m.entries[:0], chunks: m.chunks[:0]}
}

func (m *Map) allocate(size int) Ref {
	size = (size + unitBytes - 1) &^ (unitBytes - 1)
	m.bytes += size
	if size > chunkBytes/8 {
		return m.addChunk(make([]byte, size))
	}
	if size > m.room {
		m.free, m.room = m.addChunk(spareChunks.Get().(*[chunkBytes]byte)[:]), chunkBytes
	}
	ref := m.free
	m.free, m.room = m.free+Ref(size/unitBytes), m.room-size
	return ref
}

func (m *Map) addChunk(chunk []byte) Ref {
	if m.chunks = append(m.chunks, chunk); len(m.chunks) >= 1<<(32-offsetBits) {
		panic("bytemap: full")
	}
	return Ref(len(m.chunks) << offsetBits)
}

// probe returns key's entry, or 0 and the slot where it belongs.
func (m *Map) probe(key []byte, hash uint64) (ref Ref, slot uint64) {
	mask := uint64(len(m.slots) - 1)
	for slot = hash & mask; m.slots[slot] != 0; slot = (slot + 1) & mask {
		if s := m.slots[slot]; s>>32 == hash && bytes.Equal(m.Key(Ref(s)), key) {
			return Ref(s), slot
		}
	}
	return 0, slot
}

func (m *Map) grow() {
	old := m.slots
	m.slots = make([]uint64, max(16, 2*len(old)))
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
