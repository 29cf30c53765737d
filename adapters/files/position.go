package files

import (
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/records"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A position is how far a file has been read. It is the spout's state for that file.
type position struct {
	Offset int64  `msgpack:"offset"` // After decompression.
	Lines  int64  `msgpack:"lines"`  // The newlines before Offset.
	Sum    uint64 `msgpack:"sum"`    // The XXH64 of the bytes before Offset.
	Layout layout `msgpack:"layout"`
	// Milestones are the XXH64 of the first 8, 16, 32, … bytes. They tell a log that
	// was rotated from a shorter copy of itself, without waiting for it to settle.
	Milestones []uint64 `msgpack:"milestones,omitempty"`
	// Skipping says that Offset is within a line too long to emit, and Unended
	// that it is after a last line that was emitted without its newline.
	Skipping bool `msgpack:"skipping,omitempty"`
	Unended  bool `msgpack:"unended,omitempty"`
	// Finished is the file's stamp when it was last read to its end. While it has that stamp it need not be opened.
	Finished filesystem.Stamp `msgpack:"finished"`
	Damaged  bool             `msgpack:"damaged,omitempty"`
	Reason   string           `msgpack:"reason,omitempty"` // Why it is Damaged.
	// RefusedAs names the options under which the file was refused. Under others it is tried again.
	RefusedAs string `msgpack:"refused_as,omitempty"`

	Header *records.Header `msgpack:"header,omitempty"` // Of a CSV or TSV file.
	// Footer is the XXH64 of a Parquet file's. For such a file Lines counts rows, Offset is 0, and Sum is its fingerprint.
	Footer uint64 `msgpack:"footer,omitempty"`
}

// milestoneAt returns how many bytes a milestone covers.
func milestoneAt(index int) int64 { return 8 << index }

// A file is one that matches the pattern now.
type file struct {
	path      string
	key       tuple.Key
	source    *tuple.Source
	shownName []byte // The value of the field "file".
	position
	lag

	seen       filesystem.Stamp
	quietSince time.Time
	found      time.Time
	queued     bool
	unreadable bool             // That has been reported, and is tried again at each poll.
	movedAt    filesystem.Stamp // Its stamp when it was last set to be moved away.
	moveAgain  atomic.Bool      // That found the file system unavailable.

	settledAs   filesystem.Stamp // Its stamp when it settled with a quote open.
	strayQuotes int              // The warnings of them.

	// What this run has read, so that a growing file need not be read from its start each time.
	digest   *xxhash.Digest
	tail     []byte
	verified time.Time
	readAt   filesystem.Stamp

	countedSize, countedDone int64 // Its share of the spout's progress.
}

func (f *file) load(state component.State) error {
	stored, err := state.Get(f.key)
	if stored == nil {
		return err
	}
	return msgpack.Unmarshal(stored, &f.position)
}

func (f *file) save(state component.State) error {
	encoded, err := msgpack.Marshal(&f.position)
	if err != nil {
		return err
	}
	return state.Set(f.key, encoded)
}

// note takes a new stamp and reports whether it differs.
func (f *file) note(current filesystem.Stamp, now time.Time) (changed bool) {
	if current == f.seen {
		return false
	}
	f.seen, f.quietSince = current, now
	if modified := time.Unix(0, current.Modified); modified.Before(now) && !current.Writing {
		f.quietSince = modified
	}
	return true
}
