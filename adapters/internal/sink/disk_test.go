package sink

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"testing/fstest"

	"github.com/topohost/topohost/adapters/internal/filesystem"
)

var errFault = errors.New("the fault")

// A faultyDisk is in memory. Each change has a moment before it and one after, and an append a third
// at which it is torn. The disk fails at one moment, and stays down until it is mended.
type faultyDisk struct {
	filesystem.FS
	files           fstest.MapFS
	moment, failsAt int
	down            bool
}

func (d *faultyDisk) fails() bool {
	d.moment++
	d.down = d.down || d.moment == d.failsAt
	return d.down
}

func (d *faultyDisk) change(do func() error) error {
	if d.fails() {
		return errFault
	} else if err := do(); err != nil {
		return err
	} else if d.fails() {
		return errFault
	}
	return nil
}

func (d *faultyDisk) Stat(path string) (fs.FileInfo, error) { return d.files.Stat(path[1:]) }

type openFile struct{ *bytes.Reader }

func (openFile) Close() error { return nil }

func (d *faultyDisk) Open(path string) (filesystem.File, error) {
	content, err := d.files.ReadFile(path[1:])
	return openFile{bytes.NewReader(content)}, err
}

func (d *faultyDisk) Claim(path string, _ bool) (int64, error) {
	if file := d.files[path[1:]]; file != nil {
		return int64(len(file.Data)), nil
	}
	return 0, d.change(func() error { d.files[path[1:]] = new(fstest.MapFile); return nil })
}

func (d *faultyDisk) Append(path string, data []byte) error {
	return d.change(func() error {
		file := d.files[path[1:]]
		if d.fails() {
			torn := slices.Clone(data[:len(data)*2/3])
			clear(torn[len(torn)/3 : len(torn)/2])
			file.Data = append(file.Data, torn...)
			return errFault
		}
		file.Data = append(file.Data, data...)
		return nil
	})
}

func (d *faultyDisk) Truncate(path string, size int64) error {
	return d.change(func() error { d.files[path[1:]].Data = d.files[path[1:]].Data[:size]; return nil })
}

func (d *faultyDisk) Replace(from, to string) error {
	return d.change(func() error {
		d.files[to[1:]] = d.files[from[1:]]
		delete(d.files, from[1:])
		return nil
	})
}

func (d *faultyDisk) Remove(path string) error {
	if d.files[path[1:]] == nil {
		return fs.ErrNotExist
	}
	return d.change(func() error { delete(d.files, path[1:]); return nil })
}
