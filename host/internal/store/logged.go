package store

import (
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/topohost/topohost/host/tuple"
)

// In a cluster the store is a copy of some partitions of a log, which has the keys of these spaces.
var loggedSpaces = []byte{spaceWatermarks, spacePending, spaceState, spaceTimers}

// A Placer returns which partition has each key of a component's state, or nil for a component that it does not know.
type Placer func(component string) func(tuple.Key) int

// An Entry is a key that a cluster logs, with a value that is empty if it is deleted. Its bytes are only lent.
type Entry struct {
	Component  string
	Partition  int // Or -1 if the component is unknown.
	Key, Value []byte
}

// A locator remembers the component of the last key.
type locator struct {
	placer Placer
	place  func(tuple.Key) int
	Entry
}

func (l *locator) locate(key, value []byte) *Entry {
	name, rest := cutSized(key[1:])
	if l.Key, l.Value, l.Partition = key, value, 0; l.Component != string(name) {
		l.Component, l.place = string(name), l.placer(string(name))
	}
	switch {
	case l.place == nil:
		l.Partition = -1
	case key[0] == spaceState:
		l.Partition = l.place(rest)
	case key[0] == spaceTimers:
		l.Partition = l.place(rest[timeBytes:])
	case key[0] == spacePending:
		l.Partition = int(rest[0])
	}
	return &l.Entry
}

// EachLogged visits the changes that a cluster logs, oldest first.
func (c *Changes) EachLogged(placer Placer, visit func(*Entry) error) error {
	l := locator{placer: placer}
	for _, seg := range c.segments {
		if !slices.Contains(loggedSpaces, seg.prefix[0]) {
			continue
		}
		key := slices.Clone(seg.prefix)
		for _, ref := range seg.entries.Entries() {
			key = append(key[:len(seg.prefix)], seg.entries.Key(ref)...)
			if err := visit(l.locate(key, seg.entries.Value(ref))); err != nil {
				return err
			}
		}
	}
	return nil
}

// EachLogged visits all that is stored of what a cluster logs.
func (s *Store) EachLogged(placer Placer, visit func(*Entry) error) (err error) {
	l := locator{placer: placer}
	for i := 0; i < len(loggedSpaces) && err == nil; i++ {
		err = each(s.db, loggedSpaces[i:i+1], func(key, value []byte) (bool, error) { return true, visit(l.locate(key, value)) })
	}
	return err
}

// AddLogged adds an Entry to changes that have no others. It skips a key of another kind.
func (c *Changes) AddLogged(key, value []byte) {
	if len(key) == 0 || !slices.Contains(loggedSpaces, key[0]) {
		return
	}
	at := slices.IndexFunc(c.segments, func(seg segment) bool { return seg.prefix[0] == key[0] })
	if at < 0 {
		at, c.segments = len(c.segments), append(c.segments, segment{[]byte{key[0]}, newSegmentMap()})
	}
	c.segments[at].entries.Append(key[1:], value)
}

// DropLogged removes the entries of the partitions that are not kept. A crash may leave some.
func (s *Store) DropLogged(placer Placer, kept func(partition int) bool) error {
	const atOnce = 16 << 20
	var dropped Changes
	err := s.EachLogged(placer, func(e *Entry) error {
		if kept(e.Partition) {
			return nil
		} else if dropped.AddLogged(e.Key, nil); dropped.Size() < atOnce {
			return nil
		}
		return s.Commit(&dropped)
	})
	return errors.Join(err, s.Commit(&dropped))
}

// Holding returns what SetHolding last stored, or nil if the store has never been part of a cluster.
func (s *Store) Holding() ([]byte, error) { return s.get([]byte{spaceHolding}) }

// SetHolding adds to the changes a record of what the store then holds.
func (c *Changes) SetHolding(encoded []byte) {
	c.segments = append(c.segments, segmentOf([]byte{spaceHolding}, nil, encoded))
}

// HasProgress reports whether there is any state, dead letter, or unfinished tuple or delivery.
func (s *Store) HasProgress() (bool, error) {
	for _, space := range []byte{spaceState, spaceLetters, spacePending, spaceOutbox} {
		if empty, err := s.isEmpty([]byte{space}); !empty || err != nil {
			return !empty, err
		}
	}
	return false, nil
}

// HoldAnew forgets the dead letters, and unless keepState all that a cluster logs, and stores the holding.
func (s *Store) HoldAnew(holding []byte, keepState bool) error {
	spaces := []byte{spaceLetters, spaceMirrored}
	if !keepState {
		spaces = slices.Concat(spaces, loggedSpaces, []byte{spaceShapes, spaceKinds})
	}
	return s.update(func(batch *pebble.Batch) (err error) {
		for _, space := range spaces {
			err = errors.Join(err, batch.DeleteRange([]byte{space}, []byte{space + 1}, nil))
		}
		return errors.Join(err, batch.Set([]byte{spaceHolding}, holding, nil))
	})
}
