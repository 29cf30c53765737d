package store

import (
	"bytes"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/topohost/topohost/host/unstable/bytemap"
)

// State is one task's view of its component's keyed state.
//
// It caches in two generations. Every key in use is copied to the young one. When
// that is full, at a checkpoint, it becomes the old one, and the one before is
// dropped: all of it is on disk by then.
type State struct {
	store      *Store
	prefix     []byte
	cacheBytes int

	young, old *bytemap.Map
	last       bytemap.Ref // The young entry used last, which a Set after a Get finds without hashing.

	dirty      []bytemap.Ref // Young entries changed since the last cut. They are marked.
	dirtyBytes int

	census census

	undo       []undoEntry
	undoValues []byte
	inStep     bool

	// disk is kept from one cut to the next, since opening every file for each key costs more than the search.
	disk    *pebble.Iterator
	diskKey []byte
}

type undoEntry struct {
	entry      bytemap.Ref
	start, end int
}

func newState(store *Store, prefix []byte, cacheBytes int) (*State, error) {
	s := &State{store: store, prefix: prefix, cacheBytes: cacheBytes, young: new(bytemap.Map), old: new(bytemap.Map)}
	return s, s.Refresh()
}

// Get returns key's value, or nil. The bytes are valid until the next call.
func (s *State) Get(key []byte) ([]byte, error) {
	entry, err := s.load(key, true)
	if err != nil || len(s.young.Value(entry)) == 0 {
		return nil, err
	}
	return s.young.Value(entry), nil
}

// Set changes key's value. An empty one deletes the key.
func (s *State) Set(key, value []byte) error {
	entry, err := s.load(key, s.inStep) // Only Undo needs the old value, which may be on disk.
	if err != nil {
		return err
	}
	if s.inStep {
		start := len(s.undoValues)
		s.undoValues = append(s.undoValues, s.young.Value(entry)...)
		s.undo = append(s.undo, undoEntry{entry, start, len(s.undoValues)})
	}
	if !s.young.Mark(entry, true) {
		s.dirty = append(s.dirty, entry)
		const entryOverhead = 32
		s.dirtyBytes += len(key) + entryOverhead + len(s.young.Value(entry))
	}
	s.dirtyBytes += max(0, len(value)-len(s.young.Value(entry)))
	s.young.Replace(entry, value)
	return nil
}

// Warm speeds up the use of some keys that is about to follow.
func (s *State) Warm(keys *bytemap.Group) {
	s.young.Warm(keys)
	s.old.Warm(keys)
}

// Used reports whether any key has been read or set.
func (s *State) Used() bool { return s.young.Len()+s.old.Len() > 0 }

// Refresh is for a State that is not Used, once other tasks have committed keys that it is to take over.
func (s *State) Refresh() error {
	empty, err := s.store.isEmpty(s.prefix)
	s.census = census{bytes: s.cacheBytes / 4, complete: empty}
	return err
}

// Begin starts a step that Undo can take back.
func (s *State) Begin() { s.undo, s.undoValues, s.inStep = s.undo[:0], s.undoValues[:0], true }

// Undo restores the values that were set since Begin.
func (s *State) Undo() {
	for _, u := range slices.Backward(s.undo) {
		s.young.Replace(u.entry, s.undoValues[u.start:u.end])
	}
	s.Begin()
}

// load returns key's entry in the young generation. Unless withValue, the caller must replace its value.
func (s *State) load(key []byte, withValue bool) (bytemap.Ref, error) {
	if s.last != 0 && bytes.Equal(s.young.Key(s.last), key) {
		return s.last, nil
	}
	entry := s.young.Find(key)
	if entry == 0 && !withValue {
		entry, _ = s.young.Add(key, nil)
	} else if entry == 0 {
		value, err := s.fetch(key)
		if err != nil {
			return 0, err
		}
		entry, _ = s.young.Add(key, value)
	}
	s.last = entry
	return entry, nil
}

func (s *State) fetch(key []byte) (_ []byte, err error) {
	if entry := s.old.Find(key); entry != 0 {
		return s.old.Value(entry), nil
	}
	if s.census.rulesOut(key) {
		return nil, nil
	}
	if s.disk == nil {
		if s.disk, err = s.store.db.NewIter(withPrefix(s.prefix)); err != nil {
			return nil, err
		}
	}
	s.store.searches.Add(1)
	if s.diskKey = append(append(s.diskKey[:0], s.prefix...), key...); s.disk.SeekPrefixGE(s.diskKey) {
		return s.disk.ValueAndErr()
	} else if err := s.disk.Error(); err != nil {
		return nil, err
	}
	return nil, s.census.noteVainSearch(s.store, s.prefix)
}

func (s *State) closeDisk() {
	if s.disk != nil {
		_ = s.disk.Close() // A search has returned any error already.
		s.disk = nil
	}
}

// cut returns the entries changed since the last cut, or nil.
func (s *State) cut(committed bool) (changed *bytemap.Map) {
	if s.closeDisk(); len(s.dirty) > 0 {
		changed = newSegmentMap()
	}
	for _, entry := range s.dirty {
		changed.Append(s.young.Key(entry), s.young.Value(entry))
		s.young.Mark(entry, false)
	}
	s.dirty, s.dirtyBytes, s.inStep = s.dirty[:0], 0, false
	if committed && s.young.Size() > s.cacheBytes/2 {
		for _, entry := range s.old.Entries() {
			s.census.add(s.old.Key(entry))
		}
		s.old.Reset()
		s.young, s.old, s.last = s.old, s.young, 0
	}
	return changed
}
