package multilang

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/tuple"
)

// A guess is a row's key, and what has been fetched towards finding its slot.
type guess struct {
	start, end uint32 // In rowKeys.
	hash       uint64
	fetched    uint64
}

// lookAhead makes a guess for each row. A lookup is three cache misses, each of which needs the one
// before. Taking each stage for all the rows lets the processor wait for many of them at once.
func (t *slotTable) lookAhead(in *tuple.Batch, keyFields []int) {
	t.reserve(in.Len())
	t.guesses, t.rowKeys = t.guesses[:0], t.rowKeys[:0]
	for row := range in.Len() {
		t.key = in.Key(t.key, row, keyFields)
		start := uint32(len(t.rowKeys))
		t.rowKeys = append(t.rowKeys, t.key...)
		t.guesses = append(t.guesses, guess{start: start, end: uint32(len(t.rowKeys)), hash: xxh3.Hash(t.key) >> 32})
	}
	if len(t.slots) == 0 {
		return
	}
	guesses := t.guesses
	for i := range guesses {
		guesses[i].fetched = t.index[guesses[i].hash&uint64(len(t.index)-1)]
	}
	for i := range guesses {
		guesses[i].fetched = uint64(t.slots[max(uint32(guesses[i].fetched), 1)-1].keyStart)
	}
	for i := range guesses {
		guesses[i].fetched = uint64(t.keys[guesses[i].fetched])
	}
}

// number returns the slot of a row's key, which is new if the key is.
func (t *slotTable) number(g *guess) int32 {
	key, mask := t.rowKeys[g.start:g.end], uint64(len(t.index)-1)
	at := g.hash & mask
	for ; t.index[at] != 0; at = (at + 1) & mask {
		if number := int32(t.index[at]) - 1; t.index[at]>>32 == g.hash && bytes.Equal(t.keyOf(number), key) {
			return number
		}
	}
	t.slots = append(t.slots, slot{keyStart: uint32(len(t.keys)), keyEnd: uint32(len(t.keys) + len(key))})
	t.keys, t.loaded, t.weight = append(t.keys, key...), append(t.loaded, false), t.weight+keyWeight+2*len(key)
	t.index[at] = g.hash<<32 | uint64(len(t.slots))
	return int32(len(t.slots) - 1)
}

// reserve keeps the index at most half full, with that many more keys.
func (t *slotTable) reserve(keys int) {
	for len(t.index) < 2*(len(t.slots)+keys) {
		old := t.index
		t.index = make([]uint64, max(16, 2*len(old)))
		for _, entry := range old {
			at := entry >> 32 & uint64(len(t.index)-1)
			for entry != 0 && t.index[at] != 0 {
				at = (at + 1) & uint64(len(t.index)-1)
			}
			t.index[at] |= entry
		}
	}
}
