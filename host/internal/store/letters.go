package store

import (
	"encoding/binary"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/vmihailenco/msgpack/v5"
)

// A Letter is a dead letter as it is stored.
type Letter struct {
	Component string    `msgpack:"component"`
	Task      int       `msgpack:"task,omitempty"` // Its index.
	Time      time.Time `msgpack:"time"`
	Cause     string    `msgpack:"cause"`
	Detail    string    `msgpack:"detail,omitempty"`

	Tuple `msgpack:",inline"`
}

// IsOf reports whether the letter is the named component's. An empty name stands for any.
func (l *Letter) IsOf(component string) bool { return component == "" || l.Component == component }

// AddLetter adds a dead letter to the task's changes.
func (w *Writer) AddLetter(letter Letter) error {
	encoded, err := msgpack.Marshal(&letter)
	if err == nil {
		w.letters = append(w.letters, encoded)
		w.letterBytes += len(encoded)
	}
	return err
}

// RemoveLetters adds the removal of dead letters to the changes.
func (c *Changes) RemoveLetters(numbers []uint64) {
	if len(numbers) == 0 {
		return
	}
	removed := newSegmentMap()
	for _, number := range numbers {
		removed.Append(letterKey(number)[1:], nil)
	}
	c.segments = append(c.segments, segment{[]byte{spaceLetters}, removed})
}

// RemoveLetter adds the removal of a dead letter to the task's changes.
func (w *Writer) RemoveLetter(number uint64) {
	if w.removed == nil {
		w.removed = newSegmentMap()
	}
	w.removed.Append(letterKey(number)[1:], nil)
}

func letterKey(number uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{spaceLetters}, number)
}

// NextLetter returns a number above those of all dead letters, and not above any to come. It must not be called during a commit.
func (s *Store) NextLetter() uint64 {
	s.deliveredMu.Lock()
	defer s.deliveredMu.Unlock()
	return s.nextLetter
}

// Letters visits the committed dead letters from a number on, oldest first, until visit returns false.
func (s *Store) Letters(from uint64, visit func(number uint64, letter Letter) (bool, error)) error {
	bounds := withPrefix([]byte{spaceLetters})
	bounds.LowerBound = letterKey(from)
	return eachWithin(s.db, bounds, func(key, value []byte) (bool, error) {
		var letter Letter
		if err := msgpack.Unmarshal(value, &letter); err != nil {
			return false, err
		}
		return visit(binary.BigEndian.Uint64(key[1:]), letter)
	})
}

// DiscardLetters removes the dead letters that chosen accepts, and returns how many. A crash may leave the later ones.
func (s *Store) DiscardLetters(chosen func(Letter) bool) (discarded int64, err error) {
	if discarded, err = s.RemoveLetters(chosen); err != nil {
		return discarded, err
	}
	return discarded, s.SweepLetters()
}

// RemoveLetters is DiscardLetters without the sweep, so it may overlap a commit.
func (s *Store) RemoveLetters(chosen func(Letter) bool) (discarded int64, err error) {
	const atOnce = 100_000
	for from, more := uint64(0), true; more && err == nil; {
		var found int64
		err = s.update(func(batch *pebble.Batch) error {
			return s.Letters(from, func(number uint64, letter Letter) (bool, error) {
				if from = number + 1; !chosen(letter) {
					return true, nil
				}
				found++
				return found < atOnce, batch.Delete(letterKey(number), nil)
			})
		})
		if err == nil {
			discarded, more = discarded+found, found == atOnce
		}
	}
	return discarded, err
}

// SweepLetters deletes each long run of removed letters again, as one range, so that reading can skip it.
func (s *Store) SweepLetters() error {
	const longRun = 1000
	return s.update(func(batch *pebble.Batch) error {
		var from uint64
		sweepUpTo := func(number uint64) (err error) {
			if number >= from+longRun {
				err = batch.DeleteRange(letterKey(from), letterKey(number), nil)
			}
			from = number + 1
			return err
		}
		err := each(s.db, []byte{spaceLetters}, func(key, _ []byte) (bool, error) {
			return true, sweepUpTo(binary.BigEndian.Uint64(key[1:]))
		})
		if err != nil {
			return err
		}
		return sweepUpTo(s.nextLetter)
	})
}

func (s *Store) findNextLetter() error {
	it, err := s.db.NewIter(withPrefix([]byte{spaceLetters}))
	if err != nil {
		return err
	}
	if it.Last() {
		s.nextLetter = binary.BigEndian.Uint64(it.Key()[1:]) + 1
	}
	return it.Close()
}
