// Package halting stops a Pebble store dead at its first failed write, which leaves the disk as a crash would.
//
// Pebble cannot be told of such a failure: depending on the file it panics, ends the process or
// tries again for ever. So the call that failed never returns, nor does any write after it.
package halting

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/topohost/topohost/host/unstable/durable"
)

// Wrap returns disk, halting. A failed write calls fail, which must end health.
func Wrap(health context.Context, disk vfs.FS, fail func(error)) vfs.FS {
	return &haltingFS{disk, health, fail}
}

type haltingFS struct {
	vfs.FS
	health context.Context // It ends with the failure.
	fail   func(error)
}

func (fs *haltingFS) write(operation func() error) error {
	if fs.health.Err() == nil {
		err := operation()
		if err == nil {
			return nil
		}
		fs.fail(err)
	}
	select {}
}

func (fs *haltingFS) open(operation func() (vfs.File, error)) (vfs.File, error) {
	file := haltingFile{fs: fs}
	err := fs.write(func() (err error) { file.File, err = operation(); return err })
	return file, err
}

func (fs *haltingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	// Pebble syncs the name of a new manifest only together with the marker that points to it,
	// so a power cut could keep the marker alone, and the store would not open.
	if strings.HasPrefix(fs.PathBase(name), "marker.manifest.") {
		if err := durable.SyncFolder(fs.OpenDir, fs.PathDir(name)); err != nil {
			return nil, err
		}
	}
	return fs.open(func() (vfs.File, error) { return fs.FS.Create(name, category) })
}

func (fs *haltingFS) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.open(func() (vfs.File, error) { return fs.FS.ReuseForWrite(from, to, category) })
}

func (fs *haltingFS) OpenDir(name string) (vfs.File, error) {
	folder, err := fs.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return haltingFile{folder, fs}, nil
}

func (fs *haltingFS) Rename(from, to string) error {
	return fs.write(func() error { return fs.FS.Rename(from, to) })
}

func (fs *haltingFS) MkdirAll(dir string, mode os.FileMode) error {
	return fs.write(func() error { return fs.FS.MkdirAll(dir, mode) })
}

// Lock leaves out Pebble's own lock, which would keep two readers apart.
func (*haltingFS) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

type haltingFile struct {
	vfs.File
	fs *haltingFS
}

func (f haltingFile) Write(data []byte) (n int, err error) {
	err = f.fs.write(func() (err error) { n, err = f.File.Write(data); return err })
	return n, err
}

func (f haltingFile) SyncTo(length int64) (full bool, err error) {
	err = f.fs.write(func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, err
}

func (f haltingFile) Sync() error     { return f.fs.write(f.File.Sync) }
func (f haltingFile) SyncData() error { return f.fs.write(f.File.SyncData) }
func (f haltingFile) Close() error    { return f.fs.write(f.File.Close) }
