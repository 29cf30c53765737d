package store

import (
	"bytes"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/vmihailenco/msgpack/v5"
)

// A Delivery is an outside effect that a checkpoint has promised. A component has
// at most one, because each is finished before the next checkpoint starts.
type Delivery struct{ Mark, Data []byte }

func (d Delivery) encode() []byte { return append(appendSized(nil, d.Mark), d.Data...) }

// Undelivered returns the deliveries that a crash may have cut short, by component.
func (s *Store) Undelivered() (map[string]Delivery, error) {
	deliveries := map[string]Delivery{}
	return deliveries, each(s.db, []byte{spaceOutbox}, func(key, value []byte) (bool, error) {
		component, _ := cutSized(key[1:])
		mark, data := cutSized(bytes.Clone(value))
		deliveries[string(component)] = Delivery{mark, data}
		return true, nil
	})
}

// Delivered forgets a component's delivery, and at once stores the dead letters that it led to. It must not overlap
// a commit. It is synced so that output which a user moves away after a crash does not come back.
func (s *Store) Delivered(component string, letters []Letter) error {
	return s.update(func(batch *pebble.Batch) error {
		s.deliveredMu.Lock()
		defer s.deliveredMu.Unlock()
		for i := range letters {
			encoded, err := msgpack.Marshal(&letters[i])
			if err = errors.Join(err, batch.Set(letterKey(s.nextLetter), encoded, nil)); err != nil {
				return err
			}
			s.nextLetter++
		}
		return batch.Delete(named(spaceOutbox, component), nil)
	})
}
