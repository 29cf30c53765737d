package store

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// A census knows which of a State's keys are on disk and may not be cached, which spares each new key a search.
//
// It learns of them as they are dropped from the cache. Those of earlier runs have to be read,
// so it does that a piece at a time, for about as long as searches have been made in vain.
type census struct {
	filter   keyFilter // Nil until there is a key.
	bytes    int
	complete bool
	next     []byte // The stored key that reading goes on from.
	inVain   int    // Searches.
}

func (c *census) add(key []byte) {
	if c.filter == nil {
		c.filter = make(keyFilter, 1+c.bytes/8)
	}
	c.filter.add(key)
}

func (c *census) rulesOut(key []byte) bool { return c.complete && !c.filter.mayHave(key) }

// noteVainSearch may read more of the keys that start with prefix.
func (c *census) noteVainSearch(s *Store, prefix []byte) error {
	const searchesPerPiece, pieceBytes, keyOverhead = 256, 1 << 20, 32
	if c.inVain++; c.complete || c.inVain%searchesPerPiece != 0 {
		return nil
	}
	room := pieceBytes
	err := eachFrom(s.db, prefix, c.next, func(key, value []byte) (bool, error) {
		c.add(key[len(prefix):])
		if room -= len(key) + len(value) + keyOverhead; room < 0 {
			c.next = append(bytes.Clone(key), 0)
		}
		return room >= 0, nil
	})
	c.complete = err == nil && room >= 0
	return err
}

// A keyFilter is a Bloom filter with each key's bits in one word. With more
// keys than bytes it answers "maybe" more and more often.
type keyFilter []uint64

func (f keyFilter) bits(key []byte) (word int, mask uint64) {
	hash := xxh3.Hash(key)
	return int(hash>>32) % len(f), 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

func (f keyFilter) add(key []byte) {
	word, mask := f.bits(key)
	f[word] |= mask
}

func (f keyFilter) mayHave(key []byte) bool {
	if f == nil {
		return false
	}
	word, mask := f.bits(key)
	return f[word]&mask == mask
}
