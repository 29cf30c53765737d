package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/topohost/topohost/host/unstable/bytemap"
)

// ingestBytes is the size from which a commit is written as sorted files, which
// spares it the log, the memtable and a flush.
const ingestBytes = 1 << 20

// Commit makes all of changes durable, or none. It uses them up.
func (s *Store) Commit(changes *Changes) error {
	taken := *changes
	*changes = Changes{}
	return s.write(func() error { return s.commit(&taken) })
}

func (s *Store) commit(changes *Changes) (err error) {
	own, err := s.bookkeeping(changes)
	large := changes.Size() >= ingestBytes
	groups := groupByPrefix(append(changes.segments, own...))
	switch {
	case err != nil:
	case len(groups) == 0:
		return nil
	case large:
		err = s.ingest(groups)
	default:
		err = s.apply(groups)
	}
	for _, group := range groups {
		for _, seg := range group {
			seg.entries.Reset()
			spareMaps.Put(seg.entries)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write a checkpoint to %s: %w", s.dir, err)
	}
	return s.mergeIfDue()
}

// bookkeeping turns dead letters and deliveries into segments.
func (s *Store) bookkeeping(changes *Changes) (segments []segment, _ error) {
	if len(changes.letters) > 0 {
		letters := newSegmentMap()
		for _, letter := range changes.letters {
			letters.Append(letterKey(s.nextLetter)[1:], letter)
			s.nextLetter++
		}
		segments = append(segments, segment{[]byte{spaceLetters}, letters})
	}
	for component, delivery := range changes.Deliveries {
		stored, err := s.stage(component, delivery)
		if err != nil {
			return nil, err
		}
		segments = append(segments, segmentOf(named(spaceOutbox, component), nil, stored))
	}
	return segments, nil
}

// A group is the segments with one prefix, oldest first.
type group []segment

func groupByPrefix(segments []segment) (groups []group) {
	slices.SortStableFunc(segments, func(a, b segment) int { return bytes.Compare(a.prefix, b.prefix) })
	for i, seg := range segments {
		if i == 0 || !bytes.Equal(seg.prefix, segments[i-1].prefix) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], seg)
	}
	return groups
}

// A destination is a batch or a sorted file.
type destination interface {
	Set(key, value []byte) error
	Merge(key, value []byte) error
	Delete(key []byte) error
}

type batchDestination struct{ batch *pebble.Batch }

func (d batchDestination) Set(key, value []byte) error   { return d.batch.Set(key, value, nil) }
func (d batchDestination) Merge(key, value []byte) error { return d.batch.Merge(key, value, nil) }
func (d batchDestination) Delete(key []byte) error       { return d.batch.Delete(key, nil) }

func (s *Store) apply(groups []group) error {
	batch := s.db.NewBatch()
	defer batch.Close()
	for _, g := range groups {
		if err := g.writeTo(batchDestination{batch}); err != nil {
			return err
		}
	}
	return batch.Commit(pebble.Sync)
}

// ingest writes a file for each group, so that reading state never searches a file of rows.
func (s *Store) ingest(groups []group) error {
	fs := s.options.FS
	staging := fs.PathJoin(s.dir, "staging")
	// A file left by a crash may be linked into the database, so it must not be written again.
	if err := errors.Join(fs.RemoveAll(staging), fs.MkdirAll(staging, 0o700)); err != nil {
		return err
	}
	paths := make([]string, len(groups))
	for i, g := range groups {
		paths[i] = fs.PathJoin(staging, fmt.Sprintf("%d.sst", i))
		file, err := fs.Create(paths[i], vfs.WriteCategoryUnspecified)
		if err != nil {
			return err
		}
		options := s.options.MakeWriterOptions(0, s.db.TableFormat())
		if g[0].prefix[0] == spaceState {
			// State is read a key at a time, and each read unpacks a whole block.
			options.BlockSize, options.IndexBlockSize, options.Compression = 2<<10, 256<<10, sstable.NoCompression
		} else {
			options.FilterPolicy = pebble.NoFilterPolicy
		}
		writer := sstable.NewWriter(objstorageprovider.NewFileWritable(file), options)
		if err := g.writeTo(writer); err != nil {
			_ = writer.Close() // It would only repeat the error.
			return err
		}
		if err := writer.Close(); err != nil {
			return err
		}
	}
	return s.db.Ingest(context.Background(), paths)
}

// writeTo writes each of the group's keys once, in order.
func (g group) writeTo(to destination) (err error) {
	prefix := g[0].prefix
	isRows := prefix[0] == spaceRows
	key := bytes.Clone(prefix)
	order := g.sorted()
	for i, warmed := 0, 0; i < len(order) && err == nil; {
		if i+1 >= warmed {
			warmed = min(i+bytemap.GroupSize, len(order))
			g.warm(order[i:warmed])
		}
		first := order[i]
		key = append(key[:len(prefix)], g.key(first)...)
		value := g.value(first)
		for i++; i < len(order) && bytes.Equal(g.key(order[i]), key[len(prefix):]); i++ {
			if isRows {
				value = mergeCells(nil, value, g.value(order[i]))
			} else {
				value = g.value(order[i])
			}
		}
		switch {
		case isRows:
			err = to.Merge(key, value)
		case len(value) == 0:
			err = to.Delete(key)
		default:
			err = to.Set(key, value)
		}
	}
	return err
}
