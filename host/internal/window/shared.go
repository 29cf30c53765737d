package window

import (
	"time"

	"github.com/topohost/topohost/host/component"
)

// These are for the bolts that keep windows in their own way, such as join.

// Tumbling returns the edges of windows that follow one another. zone may be nil.
func Tumbling(length time.Duration, zone *time.Location) Edges {
	return Edges{length.Milliseconds(), length.Milliseconds(), zone}
}

// End returns the end of the last window that holds at.
func (e Edges) End(at int64) int64 {
	onClock, offset := e.lastOnClock(at)
	return e.end(onClock+e.length, offset)
}

// A Store is a task's state, with a Place under any key. It keeps its first error for Err.
type Store struct{ store }

// NewStore returns a Store over state.
func NewStore(state component.State) *Store { return &Store{store{state: state}} }

// Get returns a key's value, or nil. It is valid until the next use of the Store.
func (s *Store) Get(key []byte) []byte { return s.get(key) }

// Set changes a key's value. An empty one deletes it.
func (s *Store) Set(key, value []byte) { s.set(key, value) }

// Place returns the place under a key, which must not change meanwhile.
func (s *Store) Place(key []byte) Place { return Place{store: &s.store, head: key} }

// Err returns the first error.
func (s *Store) Err() error { return s.err }

// HasChunks reports whether Free has anything to delete.
func (l *Log) HasChunks() bool { return l.chunks > 0 }
