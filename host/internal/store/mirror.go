package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"

	"github.com/cockroachdb/pebble/v2"
	"github.com/vmihailenco/msgpack/v5"
)

// A cluster numbers its dead letters itself, and each host's store has a copy of them all.

// AddLetter adds a dead letter that no task has made.
func (c *Changes) AddLetter(letter *Letter) error {
	encoded, err := msgpack.Marshal(letter)
	c.letters = append(c.letters, encoded)
	return err
}

// TakeLetters takes the new dead letters out of the changes, and lists those that they remove.
func (c *Changes) TakeLetters() (added [][]byte, removed []uint64) {
	for _, seg := range c.segments {
		if seg.prefix[0] == spaceLetters {
			for _, ref := range seg.entries.Entries() {
				removed = append(removed, binary.BigEndian.Uint64(seg.entries.Key(ref)))
			}
		}
	}
	added, c.letters = c.letters, nil
	return added, removed
}

// EncodedLetters visits the dead letters as TakeLetters gives them.
func (s *Store) EncodedLetters(visit func([]byte)) error {
	return each(s.db, []byte{spaceLetters}, func(_, value []byte) (bool, error) {
		visit(bytes.Clone(value))
		return true, nil
	})
}

// MirrorLetters stores dead letters by number, removes those that are empty, and notes the offset after them. It may overlap a commit.
func (s *Store) MirrorLetters(letters iter.Seq2[uint64, []byte], offset int64) error {
	return s.update(func(batch *pebble.Batch) (err error) {
		s.deliveredMu.Lock()
		defer s.deliveredMu.Unlock()
		for number, encoded := range letters {
			if s.nextLetter = max(s.nextLetter, number+1); len(encoded) == 0 {
				err = errors.Join(err, batch.Delete(letterKey(number), nil))
			} else {
				err = errors.Join(err, batch.Set(letterKey(number), encoded, nil))
			}
		}
		return errors.Join(err, batch.Set([]byte{spaceMirrored}, binary.AppendVarint(nil, offset), nil))
	})
}

// Mirrored returns the offset that MirrorLetters last noted, or 0.
func (s *Store) Mirrored() (int64, error) {
	stored, err := s.get([]byte{spaceMirrored})
	offset, _ := binary.Varint(stored)
	return offset, err
}
