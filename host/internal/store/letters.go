package store

import (
	"encoding/binary"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// A Letter is a dead letter as it is stored.
type Letter struct {
	Component string    `msgpack:"component"`
	Time      time.Time `msgpack:"time"`
	Cause     string    `msgpack:"cause"`
	Detail    string    `msgpack:"detail,omitempty"`

	Tuple `msgpack:",inline"`
}

// AddLetter adds a dead letter to the task's changes.
func (w *Writer) AddLetter(letter Letter) error {
	encoded, err := msgpack.Marshal(&letter)
	if err == nil {
		w.letters = append(w.letters, encoded)
		w.letterBytes += len(encoded)
	}
	return err
}

// Letters visits the committed dead letters, oldest first.
func (s *Store) Letters(visit func(Letter) error) error {
	return each(s.db, []byte{spaceLetters}, func(_, value []byte) (bool, error) {
		var letter Letter
		if err := msgpack.Unmarshal(value, &letter); err != nil {
			return false, err
		}
		return true, visit(letter)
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
