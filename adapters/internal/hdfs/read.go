package hdfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"

	"github.com/colinmarc/hdfs/v2"

	"github.com/topohost/topohost/adapters/internal/filesystem"
)

// A file is open for reading, up to the length that it had then.
type file struct {
	*hdfs.FileReader
	from    *fileSystem
	session *session
	path    string
	stamp   filesystem.Stamp
}

func (f *fileSystem) Open(path string) (filesystem.File, error) {
	opened := &file{from: f, path: path}
	if err := f.do("read", path, opened.open); err != nil {
		return nil, err
	}
	return opened, nil
}

func (f *fileSystem) Stamp(path string) (filesystem.Stamp, error) {
	opened := &file{path: path}
	err := f.do("read", path, opened.open)
	if opened.FileReader != nil && (errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported)) {
		err = nil // It has a stamp, though it cannot be read.
	}
	return opened.stamp, err
}

// open leaves no socket open. A file's length and its blocks come from two calls to the NameNode,
// and another file can take its name between them.
func (f *file) open(s *session) error {
	err := f.locate(s)
	if err == nil && f.blocksEnd() < f.stamp.Size {
		return f.locate(s)
	}
	return err
}

func (f *file) blocksEnd() int64 {
	blocks := reflect.ValueOf(f.FileReader).Elem().FieldByName("blocks")
	if blocks.Len() == 0 {
		return 0
	}
	last := blocks.Index(blocks.Len() - 1).Elem()
	return int64(last.FieldByName("Offset").Elem().Uint() + last.FieldByName("B").Elem().FieldByName("NumBytes").Elem().Uint())
}

func (f *file) locate(s *session) (err error) {
	if f.FileReader, err = s.Open(f.path); err != nil {
		return err
	} else if !f.Stat().Mode().IsRegular() {
		return fs.ErrNotExist
	}
	f.session, f.stamp = s, stampOf(f.Stat())
	if err := checkReplicated(f.Stat()); err != nil {
		return err
	}
	// An empty read finds the blocks. The library then knows whether the file has a writer, and how
	// much that has flushed beyond the length that the NameNode has, but has no method for either.
	if _, err := f.Read(nil); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	private := reflect.ValueOf(f.FileReader).Elem()
	f.stamp.Writing = private.FieldByName("underConstruction").Bool()
	f.stamp.Size = max(f.stamp.Size, private.FieldByName("ucLength").Int())
	return nil
}

func (f *file) ReadAt(b []byte, offset int64) (int, error) {
	if offset >= f.stamp.Size {
		return 0, io.EOF
	}
	n, err := f.FileReader.ReadAt(b, offset)
	switch {
	case err == nil:
		return n, nil
	case offset+int64(n) >= f.stamp.Size:
		return n, io.EOF
	case err.Error() == "invalid checksum" && !f.stamp.Writing:
		// Another copy of the block may be sound, but down, so the file is not given up for good.
		err = refusal{filesystem.ErrCorrupt, fmt.Sprintf("the data after byte %d does not match its checksum", offset+int64(n))}
	}
	return n, f.from.explain(f.session, "read", f.path, err)
}
