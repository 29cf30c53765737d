package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// archive moves the file at path to target, or to a free name like it, unless it has changed since it was read.
func archive(path string, read stamp, target string) error {
	if current, err := stampOf(path); err != nil || current != read {
		return nil //nolint:nilerr // It is gone, or has more to be read first.
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	// A link, unlike a rename, never replaces a file. Where there can be none, a copy is made.
	err := placeAs(target, func(name string) error { return link(path, name) })
	if err != nil {
		err = placeAs(target, func(name string) error { return copyNew(path, name) })
	}
	if err == nil {
		err = syncFolder(filepath.Dir(target))
	}
	if current, _ := stampOf(path); err != nil || current.Size != read.Size || current.Inode != read.Inode {
		return err
	}
	return os.Remove(path)
}

// placeAs calls create with target, then target with 1, 2, … before its extensions, until the name is free.
func placeAs(target string, create func(name string) error) error {
	stem, extensions, _ := strings.Cut(filepath.Base(target), ".")
	for name, n := target, 1; ; n++ {
		if err := create(name); !errors.Is(err, fs.ErrExist) {
			return err
		}
		name = filepath.Join(filepath.Dir(target), strings.TrimSuffix(fmt.Sprintf("%s-%d.%s", stem, n, extensions), "."))
	}
}

// link also succeeds if a crash left the link made.
func link(path, name string) error {
	source, err := os.Lstat(path)
	if err != nil || !source.Mode().IsRegular() {
		return errors.ErrUnsupported // A relative symbolic link would point nowhere from the archive.
	}
	if existing, err := os.Lstat(name); err == nil && os.SameFile(source, existing) {
		return nil
	}
	return os.Link(path, name)
}

func copyNew(path, name string) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	to, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err = errors.Join(err, to.Sync(), to.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

// syncFolder makes the names in a folder durable.
func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
