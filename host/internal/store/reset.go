package store

import (
	"errors"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/vmihailenco/msgpack/v5"
)

// resetShape is the shape of a component that has been reset and has not run since.
const resetShape = "reset"

// Reset is what resetting a component took from it.
type Reset struct {
	Entries, Timers int64
	Unfinished      int // Pending tuples, which are now dead letters.
}

// Reset forgets, at once, all that is stored for one component but its rows and dead letters.
func (s *Store) Reset(name string, now time.Time) (r Reset, err error) {
	if r.Entries, err = count(s.db, named(spaceState, name)); err != nil {
		return r, err
	}
	if r.Timers, err = count(s.db, named(spaceTimers, name)); err != nil {
		return r, err
	}
	letters, err := s.pendingAsLetters(name, now)
	if err != nil {
		return r, err
	}
	r.Unfinished = len(letters)
	err = s.update(func(batch *pebble.Batch) error {
		err := errors.Join(
			batch.Set(named(spaceShapes, name), []byte(resetShape), nil),
			forget(batch, name, spaceState, spaceTimers, spaceWatermarks, spacePending, spaceOutbox),
		)
		for _, letter := range letters {
			err = errors.Join(err, batch.Set(letterKey(s.nextLetter), letter, nil))
			s.nextLetter++
		}
		return err
	})
	if err != nil {
		return r, err
	}
	return r, s.removeFiled(name)
}

func (s *Store) pendingAsLetters(name string, now time.Time) (letters [][]byte, err error) {
	err = each(s.db, named(spacePending, name), func(_, value []byte) (bool, error) {
		var left Pending
		if err := msgpack.Unmarshal(value, &left); err != nil {
			return false, err
		}
		for _, t := range left.Tuples {
			encoded, err := msgpack.Marshal(&Letter{
				Component: name, Task: left.Index(), Time: now, Cause: "it was unfinished when the bolt was reset", Tuple: t,
			})
			if err != nil {
				return false, err
			}
			letters = append(letters, encoded)
		}
		return true, nil
	})
	return letters, err
}

func forget(batch *pebble.Batch, name string, spaces ...byte) (err error) {
	for _, space := range spaces {
		bounds := withPrefix(named(space, name))
		err = errors.Join(err, batch.DeleteRange(bounds.LowerBound, bounds.UpperBound, nil))
	}
	return err
}
