package filesystem

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/topohost/topohost/host/unstable/durable"
)

// Local is this machine's file system.
var Local FS = local{}

type local struct{}

func (local) Stat(path string) (fs.FileInfo, error)      { return os.Stat(path) }
func (local) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }
func (local) Open(path string) (File, error)             { return os.Open(path) }
func (local) Close()                                     {}

func (local) MakeFolder(path string) error { return durable.MakeFolder(path, 0o777) }

func (local) Truncate(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(size), file.Sync(), file.Close())
}

func (local) Remove(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	return durable.SyncFolder(os.Open, filepath.Dir(path))
}

func (local) Replace(from, to string) error {
	if old, err := os.Stat(to); err == nil {
		_ = os.Chmod(from, old.Mode().Perm()) // Some file systems have no modes.
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return durable.SyncFolder(os.Open, filepath.Dir(to))
}

func (local) Stamp(path string) (Stamp, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return Stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return Stamp{}, fs.ErrNotExist
	}
	return Stamp{Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Inode: stat.Ino}, nil
}

func (l local) Claim(path string, _ bool) (int64, error) {
	if err := l.MakeFolder(filepath.Dir(path)); err != nil {
		return 0, err
	}
	file, err := openToAppend(path)
	if err != nil {
		return 0, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	return size, errors.Join(err, file.Close())
}

func (local) Append(path string, data []byte) error {
	file, err := openToAppend(path)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil && size == 0 {
		err = durable.SyncFolder(os.Open, filepath.Dir(path))
	}
	if err == nil {
		_, err = file.Write(data)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

func openToAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

// Move makes a link, which unlike a rename never replaces a file. Where there can be none, it makes a copy.
func (l local) Move(from, to string) error {
	before, err := l.Stamp(from)
	if err != nil {
		return err
	}
	if err = link(from, to); err != nil && !errors.Is(err, fs.ErrExist) {
		err = copyNew(from, to)
	}
	if errors.Is(err, fs.ErrPermission) { // Another user's file may allow neither.
		return renameNew(from, to)
	} else if err == nil {
		err = durable.SyncFolder(os.Open, filepath.Dir(to))
	}
	if now, _ := l.Stamp(from); err != nil || now.Size != before.Size || now.Inode != before.Inode {
		return err
	}
	return os.Remove(from)
}

// link also succeeds if a crash left the link made.
func link(path, name string) error {
	source, err := os.Lstat(path)
	if err != nil || !source.Mode().IsRegular() {
		return errors.ErrUnsupported // A relative symbolic link would point nowhere from another folder.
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

// renameNew takes the name with an empty file, so that the rename replaces nothing else.
func renameNew(path, name string) error {
	empty, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_ = empty.Close() // Nothing was written.
	if err := os.Rename(path, name); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return durable.SyncFolder(os.Open, filepath.Dir(name))
}

// Save puts a small local file in place, whole or not at all, and durably.
func Save(path string, data []byte) error {
	folder := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(folder)); err != nil {
		return err
	}
	return durable.SyncFolder(os.Open, folder)
}
