package count

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/bytemap"
)

// A tally is how often a key has come, and where its last tuple came from.
type tally struct {
	key   []byte
	count uint64
	last  tuple.Origin
}

// An entry's value is three numbers at these offsets. They lie beside the key, since a tuple costs as much as its cache misses.
const (
	countAt, lineAt, runAt = 0, 4, 12
	valueBytes             = 16
)

// tallies are counts by key, in order of first appearance.
type tallies struct {
	entries bytemap.Map
	runs    []tuple.Origin // One for each run of tuples whose origins differ only in their lines.

	waiting bytemap.Group
	origins [bytemap.GroupSize]struct {
		line int64
		run  int
	}
}

func (t *tallies) add(key []byte, origin tuple.Origin) {
	if n := len(t.runs); n == 0 || t.runs[n-1].Source != origin.Source || t.runs[n-1].Tree != origin.Tree {
		t.runs = append(t.runs, origin)
	}
	next := &t.origins[t.waiting.Len()]
	if next.line, next.run = origin.Line, len(t.runs)-1; t.waiting.Add(key) {
		t.settle()
	}
}

// settle counts the keys that are waiting.
func (t *tallies) settle() {
	var zeros [valueBytes]byte
	t.entries.Warm(&t.waiting)
	for i, origin := range t.origins[:t.waiting.Len()] {
		entry, _ := t.entries.AddOf(&t.waiting, i, zeros[:])
		value := (*[valueBytes]byte)(t.entries.Value(entry))
		binary.LittleEndian.PutUint32(value[countAt:], binary.LittleEndian.Uint32(value[countAt:])+1)
		binary.LittleEndian.PutUint64(value[lineAt:], uint64(origin.line))
		binary.LittleEndian.PutUint32(value[runAt:], uint32(origin.run))
	}
	t.waiting.Reset()
}

// groups yields all the tallies, as many at a time as a bytemap.Group holds.
func (t *tallies) groups() iter.Seq[[]tally] {
	return func(yield func([]tally) bool) {
		t.settle()
		var group []tally
		for entries := range slices.Chunk(t.entries.Entries(), bytemap.GroupSize) {
			group = group[:0]
			for _, entry := range entries {
				value := t.entries.Value(entry)
				last := t.runs[binary.LittleEndian.Uint32(value[runAt:])]
				last.Line = int64(binary.LittleEndian.Uint64(value[lineAt:]))
				group = append(group, tally{t.entries.Key(entry), uint64(binary.LittleEndian.Uint32(value[countAt:])), last})
			}
			if !yield(group) {
				return
			}
		}
	}
}

func (t *tallies) size() int {
	const originBytes = 24
	return t.entries.Size() + originBytes*len(t.runs)
}

func (t *tallies) reset() {
	t.entries.Reset()
	clear(t.runs)
	t.runs = t.runs[:0]
}
