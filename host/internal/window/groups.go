package window

import (
	"encoding/binary"

	"github.com/topohost/topohost/host/unstable/bytemap"
)

// An Index numbers the distinct keys of a batch from 0, in order of first appearance.
type Index struct{ keys bytemap.Map }

// Reset forgets all keys.
func (x *Index) Reset() { x.keys.Reset() }

// Len returns the number of keys.
func (x *Index) Len() int { return x.keys.Len() }

// Key returns the key with a number.
func (x *Index) Key(n int) []byte { return x.keys.Key(x.keys.Entries()[n]) }

// Number returns key's number, and whether it is new.
func (x *Index) Number(key []byte) (n int, added bool) {
	var next [4]byte
	binary.LittleEndian.PutUint32(next[:], uint32(x.keys.Len()))
	entry, added := x.keys.Add(key, next[:])
	return int(binary.LittleEndian.Uint32(x.keys.Value(entry))), added
}

// groups keeps a list of numbers for each key of a batch.
type groups struct {
	Index
	ends  []struct{ first, last int32 } // In links, by key.
	links []struct{ item, next int32 }  // A list ends where next is 0.
}

func (g *groups) reset() {
	g.Reset()
	g.ends, g.links = g.ends[:0], g.links[:0]
}

// add reports whether key is new.
func (g *groups) add(key []byte, item int) bool {
	link := int32(len(g.links))
	g.links = append(g.links, struct{ item, next int32 }{item: int32(item)})
	n, added := g.Number(key)
	if added {
		g.ends = append(g.ends, struct{ first, last int32 }{link, link})
	} else {
		g.links[g.ends[n].last].next, g.ends[n].last = link, link
	}
	return added
}

// items appends the list of the nth key.
func (g *groups) items(dst []int32, n int) []int32 {
	for link := g.links[g.ends[n].first]; ; link = g.links[link.next] {
		if dst = append(dst, link.item); link.next == 0 {
			return dst
		}
	}
}

// first returns the first item of the nth key.
func (g *groups) first(n int) int32 { return g.links[g.ends[n].first].item }
