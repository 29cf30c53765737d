package store

import (
	"sync"

	"github.com/topohost/topohost/host/unstable/bytemap"
)

// Changes are what one or more tasks did between two barriers.
type Changes struct {
	segments []segment
	letters  [][]byte
	// Deliveries are stored with the rest, by component.
	Deliveries map[string]Delivery
}

// A segment is a set of writes to keys with one prefix. An empty value deletes.
type segment struct {
	prefix  []byte
	entries *bytemap.Map
}

// spareMaps recycles the memory of committed segments.
var spareMaps = sync.Pool{New: func() any { return new(bytemap.Map) }}

func newSegmentMap() *bytemap.Map { return spareMaps.Get().(*bytemap.Map) }

// segmentOf returns a segment with one write.
func segmentOf(prefix, key, value []byte) segment {
	entries := newSegmentMap()
	entries.Append(key, value)
	return segment{prefix, entries}
}

// Add appends changes that were made later, or by another task.
func (c *Changes) Add(later Changes) {
	c.segments = append(c.segments, later.segments...)
	c.letters = append(c.letters, later.letters...)
}

// Letters returns the number of dead letters.
func (c *Changes) Letters() int { return len(c.letters) }

// Size returns the memory that the changes take, in bytes.
func (c *Changes) Size() (size int) {
	for _, seg := range c.segments {
		size += seg.entries.Size()
	}
	for _, letter := range c.letters {
		size += len(letter)
	}
	for _, delivery := range c.Deliveries {
		if len(delivery.Data) < filedBytes {
			size += len(delivery.Data)
		}
	}
	return size
}

// A Writer gathers the changes of one task.
type Writer struct {
	store       *Store
	component   string
	pending     map[int][]byte // By task index.
	state       *State
	timers      *Timers // Nil unless the component sets any.
	tables      []*Table
	letters     [][]byte
	letterBytes int
	removed     *bytemap.Map // Dead letters, or nil.
}

// NewWriter returns a Writer for a task of component that caches cacheBytes of its state.
func (s *Store) NewWriter(component string, cacheBytes int) (*Writer, error) {
	state, err := newState(s, named(spaceState, component), cacheBytes)
	return &Writer{store: s, component: component, state: state}, err
}

// Close must come before the store's.
func (w *Writer) Close() { w.state.closeDisk() }

// State returns the task's keyed state.
func (w *Writer) State() *State { return w.state }

// Size returns the bytes of change since the last Cut.
func (w *Writer) Size() int {
	size := w.state.dirtyBytes + w.letterBytes
	if w.timers != nil {
		size += w.timers.changes.Size()
	}
	if w.removed != nil {
		size += w.removed.Size()
	}
	for _, table := range w.tables {
		size += table.rows.Size() + len(table.encoded)
	}
	return size
}

// Cut hands over the changes made since the last Cut. committed says that those of all earlier cuts are durable.
func (w *Writer) Cut(committed bool) Changes {
	changes := Changes{letters: w.letters, segments: w.cutPending()}
	if w.removed != nil {
		changes.segments = append(changes.segments, segment{[]byte{spaceLetters}, w.removed})
	}
	w.letters, w.letterBytes, w.removed = nil, 0, nil
	if entries := w.state.cut(committed); entries != nil {
		changes.segments = append(changes.segments, segment{w.state.prefix, entries})
	}
	if w.timers != nil {
		changes.segments = append(changes.segments, w.timers.cut(committed)...)
	}
	for _, table := range w.tables {
		if table.settle(); table.rows.Len() > 0 {
			changes.segments = append(changes.segments, segment{table.prefix, table.rows})
			table.rows = newSegmentMap()
		}
	}
	return changes
}
