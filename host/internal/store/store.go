// Package store keeps everything that a topology remembers, in one Pebble database.
//
// Tasks gather their changes in memory, each in its own Writer. Commit makes the
// changes of a whole checkpoint durable at once, and is the only way that state,
// rows and dead letters reach the disk. Locking the folder is the caller's job.
package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/topohost/topohost/host/unstable/halting"
)

// The first byte of a key says what it holds. A name is its length as a varint, then its text.
const (
	spaceColumns    = 'c' // Table name → its column names as a JSON list; a column's ID is its position.
	spaceLetters    = 'd' // 64-bit sequence number → a dead letter.
	spaceMirrored   = 'e' // → how far a cluster's dead letters have been copied.
	spaceFormat     = 'f' // → FormatVersion in decimal.
	spaceHolding    = 'g' // → which part of a cluster's state the store holds.
	spaceShapes     = 'h' // Component name → the shape of its state.
	spaceKinds      = 'k' // Component name → its Description.
	spaceWatermarks = 'm' // Component name → a watermark.Record.
	spaceOutbox     = 'o' // Component name → the mark of a delivery that may be unfinished, and its data unless that is filed.
	spacePending    = 'p' // Component name, partition of a cluster, task index → tuples to process again.
	spaceStage      = 'r' // → a Stage.
	spaceState      = 's' // Component name, key group, key → value.
	spaceRows       = 't' // Table name, row key → cells.
	spaceTimers     = 'w' // Component name, time, key group, key → 1.
)

// A Store is safe for concurrent use, but commits must take turns.
type Store struct {
	db      *pebble.DB
	options *pebble.Options
	dir     string

	health context.Context
	sicken context.CancelCauseFunc

	nextLetter  uint64
	deliveredMu sync.Mutex // Deliveries end at the same time, and each may add letters.
	columnsMu   sync.Mutex
	merging
}

// Options say how to open a Store.
type Options struct {
	ReadOnly bool
	Log      *slog.Logger
	FS       vfs.FS // Nil means the disk.
}

// Open opens the store in dir, and creates it unless it is to be read only. To write, call CheckFormat first.
func Open(dir string, o Options) (*Store, error) {
	s := &Store{dir: dir}
	s.health, s.sicken = context.WithCancelCause(context.Background())
	s.options = s.pebbleOptions(o)
	err := s.write(func() (err error) {
		if s.db, err = pebble.Open(dir, s.options); err != nil {
			return s.explainOpening(err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err = s.checkFormat(o.ReadOnly); err == nil && !o.ReadOnly {
		err = s.findNextLetter()
	}
	if err != nil {
		_ = s.Close() // It would only repeat the error.
		return nil, err
	}
	return s, nil
}

func (s *Store) pebbleOptions(o Options) *pebble.Options {
	if o.FS == nil {
		o.FS = vfs.Default
	}
	options := &pebble.Options{
		FS:       halting.Wrap(s.health, o.FS, s.fail),
		ReadOnly: o.ReadOnly,
		Logger:   pebbleLogger{o.Log, s.fail},
		EventListener: &pebble.EventListener{
			BackgroundError: s.fail,
			DataCorruption:  func(pebble.DataCorruptionInfo) {}, // The read that found it returns an error.
		},
		Merger:             &pebble.Merger{Name: "topohost.cells", Merge: newCellMerger},
		FormatMajorVersion: pebble.FormatValueSeparation,
		CacheSize:          48 << 20, // Two memtables are taken out of it, and the rest holds blocks that have been read.
		MemTableSize:       8 << 20,
		// Each large checkpoint adds a file that spans a whole table. Merging many at
		// once rewrites the table less often, and rows are only ever read in scans.
		L0CompactionThreshold: 256,
		L0StopWritesThreshold: 1000,
		LBaseMaxBytes:         1 << 30,
		MaxOpenFiles:          320, // Enough for a search through all of those, which would otherwise open each again.
	}
	options.TargetFileSizes[0] = 32 << 20
	options.Levels[0] = pebble.LevelOptions{
		BlockSize:    16 << 10,
		FilterPolicy: bloom.FilterPolicy(10),
		Compression:  func() *sstable.CompressionProfile { return sstable.MinLZCompression },
	}
	// The filter of a merged file can be too large for the cache, and would then be read again for every key.
	options.Levels[1].FilterPolicy = pebble.NoFilterPolicy
	// No file has both state and rows, so merging the one does not rewrite the other.
	options.Experimental.SpanPolicyFunc = pebble.MakeStaticSpanPolicyFunc(bytes.Compare, stateSpan, pebble.SpanPolicy{})
	options.EnsureDefaults()
	return options
}

// Close releases the store, or returns why it has failed.
func (s *Store) Close() error {
	return s.write(func() error {
		s.endMerging()
		return s.db.Close()
	})
}

// get returns a copy of key's value, or nil.
func (s *Store) get(key []byte) ([]byte, error) { return get(s.db, key) }

func get(r pebble.Reader, key []byte) ([]byte, error) {
	value, closer, err := r.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return bytes.Clone(value), closer.Close()
}

// each calls visit with the keys that start with prefix, in order, until it returns false or an error.
func each(r pebble.Reader, prefix []byte, visit func(key, value []byte) (bool, error)) error {
	return eachWithin(r, withPrefix(prefix), visit)
}

// eachFrom is each without the keys before from.
func eachFrom(r pebble.Reader, prefix, from []byte, visit func(key, value []byte) (bool, error)) error {
	bounds := withPrefix(prefix)
	if bytes.Compare(from, bounds.UpperBound) >= 0 {
		return nil
	} else if bytes.Compare(from, prefix) > 0 {
		bounds.LowerBound = from
	}
	return eachWithin(r, bounds, visit)
}

func eachWithin(r pebble.Reader, bounds *pebble.IterOptions, visit func(key, value []byte) (bool, error)) error {
	it, err := r.NewIter(bounds)
	if err != nil {
		return err
	}
	for more := it.First(); more && err == nil; more = more && it.Next() {
		var value []byte
		if value, err = it.ValueAndErr(); err == nil {
			more, err = visit(it.Key(), value)
		}
	}
	return errors.Join(err, it.Close())
}

func (s *Store) isEmpty(prefix []byte) (empty bool, err error) {
	empty = true
	err = each(s.db, prefix, func(_, _ []byte) (bool, error) { empty = false; return false, nil })
	return empty, err
}

func withPrefix(prefix []byte) *pebble.IterOptions {
	end := bytes.Clone(prefix)
	for end[len(end)-1] == 0xff { // The first byte never is.
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return &pebble.IterOptions{LowerBound: prefix, UpperBound: end}
}

func named(space byte, name string) []byte { return appendSized([]byte{space}, []byte(name)) }

func appendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

func cutSized(data []byte) (content, rest []byte) {
	size, n := binary.Uvarint(data)
	return data[n : n+int(size)], data[n+int(size):]
}
