package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/unstable/durable"
)

// A Delivery is an outside effect that a checkpoint has promised. Its Data is not empty. A component has
// at most one, because each is finished before the next checkpoint starts.
type Delivery struct{ Mark, Data []byte }

// filedBytes is the size from which a delivery's data has a file of its own, followed by its checksum. It lives for
// a moment and is hardly ever read, so Pebble would compress it for nothing and keep it until a compaction.
const filedBytes = 256 << 10

func (s *Store) outboxFolder() string { return s.options.FS.PathJoin(s.dir, "outbox") }

func (s *Store) outboxFile(component string) string {
	return s.options.FS.PathJoin(s.outboxFolder(), fmt.Sprintf("%016x", xxh3.HashString(component)))
}

// stage returns what to store for a delivery: its mark, and its data unless that is now in its file.
func (s *Store) stage(component string, d Delivery) ([]byte, error) {
	stored := appendSized(nil, d.Mark)
	if len(d.Data) < filedBytes {
		return append(stored, d.Data...), nil
	}
	if err := s.options.FS.MkdirAll(s.outboxFolder(), 0o700); err != nil {
		return nil, err
	}
	file, err := s.options.FS.Create(s.outboxFile(component), vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	var piece []byte // A vfs.File may change what it is given to write, and the data is yet to be delivered.
	for rest := d.Data; len(rest) > 0 && err == nil; rest = rest[len(piece):] {
		piece = append(piece[:0], rest[:min(len(rest), filedBytes)]...)
		_, err = file.Write(piece)
	}
	_, sumErr := file.Write(binary.BigEndian.AppendUint64(nil, xxh3.Hash(d.Data)))
	return stored, errors.Join(err, sumErr, file.Sync(), file.Close(),
		durable.SyncFolder(s.options.FS.OpenDir, s.outboxFolder()), durable.SyncFolder(s.options.FS.OpenDir, s.dir))
}

func (s *Store) readFiled(component string) ([]byte, error) {
	file, err := s.options.FS.Open(s.outboxFile(component))
	if err != nil {
		return nil, fmt.Errorf("cannot read the output that %q has not written yet: %w", component, err)
	}
	defer file.Close()
	all, err := io.ReadAll(file)
	if end := len(all) - 8; err == nil && end >= 0 && xxh3.Hash(all[:end]) == binary.BigEndian.Uint64(all[end:]) {
		return all[:end], nil
	}
	return nil, cmp.Or(err, fmt.Errorf("the output that %q has not written yet is damaged, in %s", component, s.outboxFile(component)))
}

// removeFiled follows the end of a delivery. A file that a crash leaves is replaced or removed with the next.
func (s *Store) removeFiled(component string) error {
	return s.write(func() error {
		if _, err := s.options.FS.Stat(s.outboxFile(component)); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return s.options.FS.Remove(s.outboxFile(component))
	})
}

// Undelivered returns the deliveries that a crash may have cut short, by component.
func (s *Store) Undelivered() (map[string]Delivery, error) {
	deliveries := map[string]Delivery{}
	return deliveries, each(s.db, []byte{spaceOutbox}, func(key, value []byte) (_ bool, err error) {
		component, _ := cutSized(key[1:])
		mark, data := cutSized(bytes.Clone(value))
		if len(data) == 0 {
			data, err = s.readFiled(string(component))
		}
		deliveries[string(component)] = Delivery{mark, data}
		return true, err
	})
}

// Delivered forgets a component's delivery, and at once stores the dead letters that it led to. It must not overlap
// a commit. It is synced so that output which a user moves away after a crash does not come back.
func (s *Store) Delivered(component string, letters []Letter) error {
	if err := s.update(func(batch *pebble.Batch) error {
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
	}); err != nil {
		return err
	}
	return s.removeFiled(component)
}
