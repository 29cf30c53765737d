// Package filesystem is what files and write need of a place that holds files, and the local disk as one.
package filesystem

import (
	"errors"
	"io"
	"io/fs"
)

// An FS takes clean absolute paths, and is for one goroutine. Its errors are
// *fs.PathError, or component.Unavailable when the call may or may not have had its effect.
// A file of a kind that it cannot handle gives errors.ErrUnsupported.
type FS interface {
	Stat(path string) (fs.FileInfo, error)
	// ReadDir returns entries in order of name. They may be Stamped.
	ReadDir(path string) ([]fs.DirEntry, error)
	// Stamp returns fs.ErrNotExist for anything that is not a regular file.
	Stamp(path string) (Stamp, error)
	Open(path string) (File, error)

	// MakeFolder makes its parents too.
	MakeFolder(path string) error
	// Claim makes a file and its folder if need be, checks that it can be appended to, and returns its size.
	// A file that has another writer is Unavailable. With evict, that writer is taken to be a dead one of ours.
	Claim(path string, evict bool) (size int64, err error)
	// Append adds to a claimed file, and returns when all of the file is durable.
	Append(path string, data []byte) error
	Truncate(path string, size int64) error
	// Move returns fs.ErrExist rather than replace a file. After a crash it can be called again.
	Move(from, to string) error
	// Replace renames a file within its folder, at once and durably. It gets the mode of any file that it replaces.
	Replace(from, to string) error
	Remove(path string) error

	// Close ends any connection. The next call makes another.
	Close()
}

// A File is open for reading, which is quickest from start to end.
type File interface {
	io.ReaderAt
	io.Closer
}

// A Stamp changes whenever a file may have. It is stored in checkpoints.
type Stamp struct {
	Size     int64  `msgpack:"size"`
	Modified int64  `msgpack:"modified"`
	Changed  int64  `msgpack:"changed"` // Unlike Modified, a copy cannot preserve it.
	Inode    uint64 `msgpack:"inode"`
	// Writing says that a writer is known to have the file open. Modified may then be out of date.
	Writing bool `msgpack:"writing,omitempty"`
}

// Stamped is an entry of a folder that came with its stamp. That stamp never says Writing, and lags behind a file that is.
type Stamped interface{ Stamp() Stamp }

// ErrCorrupt is within the error of a file whose data is not what was written.
var ErrCorrupt = errors.New("the file is corrupt")
