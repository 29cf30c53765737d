package files

import (
	"cmp"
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
	// that it is after a last line that was emitted without its newline, or a record that the file's end ended.
	Skipping bool `msgpack:"skipping,omitempty"`
	Unended  bool `msgpack:"unended,omitempty"`
	// Finished is the file's stamp when it was last read to its end. While it has that stamp it need not be opened.
	Finished filesystem.Stamp `msgpack:"finished"`
	// ReadAt is its stamp when it was last found to have what was read.
	ReadAt filesystem.Stamp `msgpack:"read_at"`
	// Unread has the file's times when it was first seen and when it was last opened at its start.
	// In between, it could have been filled and rotated unnoticed.
	Unread [2]int64 `msgpack:"unread"`
	// PassedOver is for a rotated file that is not to be read. It is known by its start. IsCopy says that the live file had its content.
	PassedOver bool `msgpack:"passed_over,omitempty"`
	IsCopy     bool `msgpack:"is_copy,omitempty"`

	Damaged bool   `msgpack:"damaged,omitempty"`
	Reason  string `msgpack:"reason,omitempty"` // Why it is Damaged.
	// RefusedAs names the options under which the file was refused. Under others it is tried again.
	RefusedAs string `msgpack:"refused_as,omitempty"`

	Header *records.Header `msgpack:"header,omitempty"` // Of a CSV or TSV file.
	// Footer is the XXH64 of a Parquet file's. For such a file Lines counts rows, Offset is 0, and Sum is its fingerprint.
	Footer uint64 `msgpack:"footer,omitempty"`
}

// milestoneAt returns how many bytes a milestone covers.
func milestoneAt(index int) int64 { return 8 << index }

// A file is one that matches the pattern now, or is a rotated file of a log that does.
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

	countedSize, countedDone int64 // Its share of the spout's progress.
}

func (s *spout) newFile(path string) *file {
	return &file{path: path, key: s.stateKey(path), source: &tuple.Source{Spout: s.plan.Name, File: s.nameOf(path)}, found: s.task.Now()}
}

// loadFile returns a file with its stored position, and whether it has one.
func (s *spout) loadFile(path string) (f *file, known bool, err error) {
	f = s.newFile(path)
	known, err = loadState(s.task.State(), f.key, &f.position)
	if f.RefusedAs != "" && f.RefusedAs != s.terms {
		f.RefusedAs, f.Finished = "", filesystem.Stamp{}
	}
	return f, known, err
}

func (f *file) save(state component.State) error { return saveState(state, f.key, &f.position) }

func loadState(state component.State, key tuple.Key, to any) (found bool, err error) {
	stored, err := state.Get(key)
	if stored == nil {
		return false, err
	}
	return true, msgpack.Unmarshal(stored, to)
}

func saveState(state component.State, key tuple.Key, value any) error {
	encoded, err := msgpack.Marshal(value)
	if err != nil {
		return err
	}
	return state.Set(key, encoded)
}

// note takes a new stamp and reports whether it differs.
func (f *file) note(current filesystem.Stamp, now time.Time) (changed bool) {
	if current == f.seen {
		return false
	}
	f.seen, f.quietSince, f.Unread[0] = current, now, cmp.Or(f.Unread[0], current.Modified)
	if modified := time.Unix(0, current.Modified); modified.Before(now) && !current.Writing {
		f.quietSince = modified
	}
	return true
}
