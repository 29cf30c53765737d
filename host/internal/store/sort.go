package store

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/topohost/topohost/host/unstable/bytemap"
)

// headBytes of a key are compared at a time, as a number. Keys are scattered over
// megabytes, and comparing them whole would cost a cache miss for each comparison.
const headBytes = 7

// A place finds an entry in a group.
type place struct {
	head    uint64 // Some bytes of the key, then how many it has from there on, up to headBytes+1.
	segment int32
	entry   bytemap.Ref
}

func (g group) key(p place) []byte   { return g[p.segment].entries.Key(p.entry) }
func (g group) value(p place) []byte { return g[p.segment].entries.Value(p.entry) }

// warm brings entries into the processor's cache. In a loop that does nothing else, the waits for them overlap.
func (g group) warm(order []place) {
	for i, p := range order {
		order[i].head = uint64(len(g.key(p))) // Stored, or the compiler would drop the load.
	}
}

// sorted returns the group's entries by key, and oldest first among equal keys.
func (g group) sorted() []place {
	total := 0
	for _, seg := range g {
		total += seg.entries.Len()
	}
	order := make([]place, 0, total)
	for s, seg := range g {
		for _, entry := range seg.entries.Entries() {
			order = append(order, place{segment: int32(s), entry: entry})
		}
	}
	g.sortFrom(0, order, make([]place, total))
	return order
}

// sortFrom stably sorts entries whose keys are equal before depth.
func (g group) sortFrom(depth int, order, spare []place) {
	var differing uint64
	for ; differing == 0; depth += headBytes {
		for i := range order {
			var head [8]byte
			rest := g.key(order[i])[depth:]
			copy(head[:headBytes], rest)
			head[headBytes] = byte(min(len(rest), headBytes+1))
			order[i].head = binary.BigEndian.Uint64(head[:])
			differing |= order[i].head ^ order[0].head
		}
		if differing == 0 && byte(order[0].head) <= headBytes {
			return
		}
	}
	sortByHead(order, spare, differing)
	for start, end := 0, 0; start < len(order); start = end {
		for end < len(order) && order[end].head == order[start].head {
			end++
		}
		if end-start > 1 && byte(order[start].head) > headBytes {
			g.sortFrom(depth, order[start:end], spare)
		}
	}
}

// sortByHead is a radix sort over the bytes that have a bit in differing.
func sortByHead(order, spare []place, differing uint64) {
	if len(order) < 64 {
		slices.SortStableFunc(order, func(a, b place) int { return cmp.Compare(a.head, b.head) })
		return
	}
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var next [257]int
		for _, p := range order {
			next[int(byte(p.head>>shift))+1]++
		}
		for digit := range 256 {
			next[digit+1] += next[digit]
		}
		for _, p := range order {
			digit := byte(p.head >> shift)
			spare[next[digit]] = p
			next[digit]++
		}
		copy(order, spare)
	}
}
