package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"path"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/topohost/topohost/host/unstable/retry"
)

func (f *fileSystem) Claim(name string, evict bool) (int64, error) {
	info, err := f.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, f.do("create", name, func(s *session) error { return s.create(name) })
	} else if err != nil {
		return 0, err
	}
	if err := f.do("write", name, func(*session) error { return checkAppendable(info) }); err != nil {
		return 0, err
	}
	// An empty file that is open was left by a crash in create.
	if evict || info.Size() == 0 {
		if err := f.evictWriter(name); err != nil {
			return 0, err
		}
	}
	stamp, err := f.Stamp(name)
	if f.writable != name || stamp.Writing || err != nil {
		if err := f.checkWritable(name); err != nil {
			return 0, err
		}
		stamp, err = f.Stamp(name)
	}
	return stamp.Size, err
}

func checkAppendable(info fs.FileInfo) error {
	if info.IsDir() {
		return refusal{fs.ErrInvalid, "it is a folder"}
	}
	return checkReplicated(info)
}

func (s *session) create(name string) error {
	if err := s.MkdirAll(path.Dir(name), 0o755); errors.Is(err, fs.ErrExist) {
		return refusal{fs.ErrInvalid, path.Dir(name) + " is not a directory"}
	} else if err != nil {
		return err
	}
	folder, err := s.Stat(path.Dir(name))
	if err == nil {
		err = checkReplicated(folder)
	}
	if err != nil {
		return err
	}
	return s.CreateEmptyFile(name)
}

// evictWriter has the NameNode close a file, at the length that its DataNodes agree on.
func (f *fileSystem) evictWriter(name string) error {
	// Asking again makes some versions of HDFS start again, so a recovery is given a few heartbeats.
	const recoveryTime = 4 * time.Second
	var closed bool
	if time.Since(f.evictedAt) < recoveryTime {
		stamp, err := f.Stamp(name)
		closed = err == nil && !stamp.Writing
	} else if err := f.do("write", name, func(s *session) (err error) {
		if closed, err = s.RecoverLease(name); err == nil && !closed {
			f.evictedAt = time.Now()
		}
		return err
	}); err != nil {
		return err
	}
	if !closed {
		return f.unavailable("write", name, "HDFS is recovering it from a write that was cut short, and needs a DataNode that has its last block")
	}
	f.evictedAt = time.Time{}
	return nil
}

// checkWritable asks for a truncation that is always refused, but only after the permission and the
// lease have been checked. That also makes the NameNode end the lease of a writer that has long been silent.
func (f *fileSystem) checkWritable(name string) error {
	var taken bool
	err := f.do("write", name, func(s *session) error {
		_, err := s.Truncate(name, math.MaxInt64)
		if taken = hasWriter(err); taken || errors.Is(err, fs.ErrInvalid) {
			return nil
		}
		return err
	})
	if taken {
		return f.unavailable("write", name, "another program has it open for writing")
	} else if err == nil {
		f.writable = name
	}
	return err
}

func hasWriter(err error) bool {
	return exceptionOf(err) == "AlreadyBeingCreatedException" || exceptionOf(err) == "RecoveryInProgressException"
}

// Append closes the file again, so that its length is right for every reader and no lease outlasts the call.
// It does that for each block: a sync covers only the last one, and if the one before is not yet
// complete when the file is closed, the library's further tries to close it never succeed.
func (f *fileSystem) Append(name string, data []byte) error {
	return f.do("write", name, func(s *session) error {
		for len(data) > 0 {
			info, err := s.Stat(name)
			if err != nil {
				return err
			}
			writer, err := s.Append(name)
			if err != nil {
				return err
			}
			blockSize := int64(statusOf(info).GetBlocksize())
			part := data[:min(blockSize-info.Size()%blockSize, int64(len(data)))]
			if err := writeAndClose(writer, part); err != nil {
				// This only stops the writer's goroutines. With the sockets closed it cannot complete the file.
				f.Close()
				_ = writer.Close()
				return err
			}
			data = data[len(part):]
		}
		return nil
	})
}

func writeAndClose(writer *hdfs.FileWriter, data []byte) error {
	if _, err := writer.Write(data); err != nil {
		return err
	}
	if err := writer.Hsync(); err != nil {
		return err
	}
	// The NameNode completes a file only when the DataNodes have told it of the last block.
	mayPass := retry.For(stoppingPatience, hdfs.IsErrReplicating)
	return retry.Backoff{First: time.Millisecond, Longest: time.Second}.While(context.Background(), mayPass, writer.Close)
}

func (f *fileSystem) Truncate(name string, size int64) error {
	return f.do("truncate", name, func(s *session) error {
		done, err := s.Truncate(name, size)
		if size == 0 && hasWriter(err) { // There is nothing to recover it for.
			return s.Remove(name)
		} else if err == nil && !done {
			return errors.New("its last block is being cut")
		}
		return err
	})
}

func (f *fileSystem) Replace(from, to string) error {
	return f.do("replace", to, func(s *session) error {
		old, err := s.Stat(to)
		if err == nil {
			err = s.Chmod(from, old.Mode().Perm())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return s.Rename(from, to)
	})
}

// Move first takes the name with an empty file, because the library's rename replaces whatever is there.
// That file's block size, the one number that is set as it is made, says whose place it keeps:
// so the same move can go on after a crash, and no other takes it for its own.
func (f *fileSystem) Move(from, to string) error {
	return f.do("move a file to", to, func(s *session) error {
		source, err := s.Stat(from)
		if err != nil {
			return err
		}
		const checksumBytes, beyondRealSizes = 512, 1 << 40
		tag := beyondRealSizes + checksumBytes*statusOf(source).GetFileId()
		there, err := s.Stat(to)
		if errors.Is(err, fs.ErrNotExist) {
			err = s.keepPlace(to, int64(tag))
		} else if err == nil && (there.Size() > 0 || statusOf(there).GetBlocksize() != tag) {
			err = fs.ErrExist
		}
		if err != nil {
			return err
		}
		if err = s.Rename(from, to); err != nil && lasting(err) != nil {
			_ = s.Remove(to) // At worst an empty file stays.
		}
		return err
	})
}

func (s *session) keepPlace(name string, blockSize int64) error {
	defaults, err := s.ServerDefaults()
	if err != nil {
		return err
	}
	empty, err := s.CreateFile(name, defaults.Replication, blockSize, 0o644)
	if err != nil {
		return err
	}
	return empty.Close()
}
