// Package hdfs is HDFS as a filesystem.FS.
//
// No call waits long for a silent server. Whatever may pass, such as a server
// that is down, safe mode or a failover, is a component.Unavailable error, and the
// next call looks for the active NameNode again. Trying again is the caller's job.
package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/host/component"
)

// Respite is how long calls fail at once after one has timed out, so that a loop over many files does not wait for each.
const Respite = 200 * time.Millisecond

type fileSystem struct {
	cluster  *Cluster
	stopping func() bool
	session  *session

	failure  error
	failedAt time.Time

	writable  string // The file whose permission has been checked.
	evictedAt time.Time
}

// FS returns a client, which connects when it is first used. Once stopping
// reports true, which it must do safely from any goroutine, it is less patient.
func (c *Cluster) FS(stopping func() bool) filesystem.FS {
	return &fileSystem{cluster: c, stopping: stopping}
}

// do makes a call with a live session.
func (f *fileSystem) do(op, path string, call func(*session) error) (err error) {
	if time.Since(f.failedAt) < Respite {
		return f.failure
	}
	began := time.Now()
	if f.session == nil {
		f.session, err = f.cluster.connect(f.stopping)
	}
	if s := f.session; err == nil { // The call may drop it.
		err = f.explain(s, op, path, call(s))
	}
	if err != nil && f.session == nil && time.Since(began) >= stoppingPatience {
		f.failure, f.failedAt = err, time.Now()
	}
	return err
}

// explain turns an error of the library into one of an FS, and drops the session unless the cause is a lasting one.
func (f *fileSystem) explain(s *session, op, path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := lasting(err); cause != nil {
		if errors.Is(cause, fs.ErrPermission) {
			cause = s.whyDenied(path)
		}
		return &fs.PathError{Op: op, Path: f.cluster.URL + path, Err: cause}
	}
	if s == f.session {
		f.Close()
	}
	return f.unavailable(op, path, describe(err))
}

func (f *fileSystem) unavailable(op, path, cause string) error {
	return component.Unavailable{Cause: fmt.Errorf("cannot %s %s: %s", op, f.cluster.URL+path, cause)}
}

func (f *fileSystem) Close() {
	if f.session != nil {
		f.session.close()
		f.session = nil
	}
}

func (f *fileSystem) Stat(path string) (info fs.FileInfo, err error) {
	err = f.do("look at", path, func(s *session) error {
		info, err = s.Stat(path)
		return err
	})
	return info, err
}

func (f *fileSystem) ReadDir(path string) (entries []fs.DirEntry, err error) {
	err = f.do("list", path, func(s *session) error {
		folder, err := s.Open(path)
		if err != nil {
			return err
		} else if !folder.Stat().IsDir() {
			return fs.ErrNotExist
		}
		infos, err := folder.Readdir(0)
		for _, info := range infos {
			entries = append(entries, entry{fs.FileInfoToDirEntry(info), stampOf(info)})
		}
		return err
	})
	return entries, err
}

type entry struct {
	fs.DirEntry
	stamp filesystem.Stamp
}

func (e entry) Stamp() filesystem.Stamp { return e.stamp }

func stampOf(info fs.FileInfo) filesystem.Stamp {
	return filesystem.Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Inode: statusOf(info).GetFileId()}
}

func statusOf(info fs.FileInfo) *hdfs.FileStatus { return info.Sys().(*hdfs.FileStatus) }

func (f *fileSystem) MakeFolder(path string) error {
	return f.do("make the folder", path, func(s *session) error { return s.MkdirAll(path, 0o755) })
}

func (f *fileSystem) Remove(path string) error {
	return f.do("remove", path, func(s *session) error { return s.Remove(path) })
}
