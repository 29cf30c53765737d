package sink

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/encode"
)

// The first byte of a key says what it holds. Then comes the name of a series, or none for the bolt's own, and a zero byte.
const (
	spaceParts    = 'f' // The name of a rotated file → its fingerprint.
	spaceKeyed    = 'k' // A sort key → the index of a layout as a varint, then a row.
	spaceProgress = 'p' // → progress.
	spaceSpool    = 's' // 64 bits each of delivery, period and offset → rows that are in no Parquet file yet.
	spaceWaiting  = 'w' // → nothing, for a named series that has rows in the spool.
)

// ledgerDisk is replaced by tests that cut the power.
var ledgerDisk = vfs.Default

// A ledger is a Pebble store of its own, since deliveries come after the checkpoint that could have held their outcome.
type ledger struct {
	db *pebble.DB
	*health
	dropped *atomic.Int64 // The bytes that have left the spool since it was opened.

	series string // Which records of the store these are: those of one of the files that a template names, or with "" the bolt's own.
	progress
}

// progress is stored with every change to the ledger.
type progress struct {
	Delivered uint64 // The number of the last delivery that is whole.

	Newest part // The last rotated file.
	// Taken is how much of the delivery after Delivered is in rotated text files, and Adding how much more may be in Newest.
	Taken, Adding int

	SpoolStart []byte // What is before this key has been deleted, and would only slow a scan.
	Spooled    int64  // Bytes.
	SpoolForm  string
	Seen       map[string]encode.Seen // By column, over all rotated Parquet files.

	Layouts [][]string // The columns that keyed rows have been stored with.
	Shown   string     // What the keyed file was last written from.
	Path    string     // Where it was written, with the prefix.
	Written fingerprint

	Renaming *rename
}

func ledgerPath(folder string) string { return filepath.Join(folder, "ledger") }

func ledgerExists(folder string) bool {
	_, err := ledgerDisk.Stat(ledgerPath(folder))
	return err == nil
}

// discardLedger takes it away in one step, so that a crash while its folder is removed leaves no half of one.
func discardLedger(folder string) error {
	path := ledgerPath(folder)
	return errors.Join(ledgerDisk.RemoveAll(path+".old"), ledgerDisk.Rename(path, path+".old"))
}

func openLedger(folder string) (*ledger, error) {
	l := &ledger{health: newHealth(folder), dropped: new(atomic.Int64)}
	// Rows are only ever read in one scan, so many files can wait to be merged.
	options := &pebble.Options{
		FormatMajorVersion: pebble.FormatValueSeparation, CacheSize: 1 << 20, MemTableSize: 8 << 20,
		L0CompactionThreshold: 32, L0StopWritesThreshold: 1000, LBaseMaxBytes: 1 << 30,
	}
	options.TargetFileSizes[0], options.Levels[0].BlockSize = 32<<20, 32<<10
	l.watch(options, ledgerDisk)
	if err := l.write(func() (err error) { l.db, err = pebble.Open(ledgerPath(folder), options); return err }); err != nil {
		return nil, err
	}
	if err := l.load(); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

// of returns the records of a series. Different ones can be used at the same time.
func (l *ledger) of(series string) (*ledger, error) {
	other := &ledger{db: l.db, health: l.health, dropped: l.dropped, series: series}
	return other, other.load()
}

func (l *ledger) load() error {
	l.SpoolStart = l.key(spaceSpool)
	value, closer, err := l.db.Get(l.key(spaceProgress))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(msgpack.Unmarshal(value, &l.progress), closer.Close())
}

// key returns what the series' keys in a space start with.
func (l *ledger) key(space byte) []byte { return append(append([]byte{space}, l.series...), 0) }

// eachSeries visits the names that have a key in a space which holds one for each.
func (l *ledger) eachSeries(space byte, visit func(series string) error) error {
	return l.between([]byte{space, 1}, []byte{space + 1}, func(key, _ []byte) error { return visit(string(key[1 : len(key)-1])) })
}

// commit makes next and the changes that fill makes, unless it is nil, durable together.
func (l *ledger) commit(next progress, fill func(*pebble.Batch) error) error {
	batch := l.db.NewBatch()
	err := setEncoded(batch, l.key(spaceProgress), next)
	if err == nil && l.series != "" && next.Spooled > 0 && l.Spooled == 0 {
		err = batch.Set(l.key(spaceWaiting), nil, nil)
	} else if err == nil && l.series != "" && next.Spooled == 0 && l.Spooled > 0 {
		err = batch.Delete(l.key(spaceWaiting), nil)
	}
	if err == nil && fill != nil {
		err = fill(batch)
	}
	if err == nil {
		err = l.write(func() error { return errors.Join(batch.Commit(pebble.Sync), batch.Close()) })
	}
	if err == nil {
		l.progress = next
	}
	return err
}

func setEncoded(batch *pebble.Batch, key []byte, value any) error {
	encoded, err := msgpack.Marshal(value)
	if err != nil {
		return err
	}
	return batch.Set(key, encoded, nil)
}

// close first gives back the room of a large spool, which Pebble would do only after further writes.
func (l *ledger) close() (err error) {
	if l.dropped.Load() > 1<<20 && l.Spooled == 0 {
		err = l.write(func() error {
			return l.db.Compact(context.Background(), []byte{spaceSpool}, []byte{spaceSpool + 1}, false)
		})
	}
	return cmp.Or(err, l.write(l.db.Close))
}

// errEnough ends a scan early.
var errEnough = errors.New("enough")

// each visits the series' keys in a space, in order.
func (l *ledger) each(space byte, visit func(key, value []byte) error) error {
	end := l.key(space)
	end[len(end)-1]++
	return l.between(l.key(space), end, visit)
}

func (l *ledger) between(start, end []byte, visit func(key, value []byte) error) error {
	it, err := l.db.NewIter(&pebble.IterOptions{LowerBound: start, UpperBound: end})
	if err != nil {
		return err
	}
	for more := it.First(); more && err == nil; more = it.Next() {
		var value []byte
		if value, err = it.ValueAndErr(); err == nil {
			err = visit(it.Key(), value)
		}
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return cmp.Or(l.write(it.Close), err) // Closing can wait for a write.
}
