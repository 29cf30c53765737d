package files

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/vmihailenco/msgpack/v5"
)

// An appender adds a checkpoint's lines to a file exactly once. The checkpoint
// records where they start, so a second delivery can see how many are there. The
// file is opened by name each time, so it may be rotated while the topology runs.
type appender struct{ file string }

type appendMark struct {
	Path   string `msgpack:"path"`
	Offset int64  `msgpack:"offset"`
}

func (a *appender) Mark(context.Context, []byte) (_ []byte, err error) {
	file, size, err := openToAppend(a.file)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	// A last line that someone else left unended must not swallow our first.
	last := []byte("\n")
	if size > 0 {
		_, err = file.ReadAt(last, size-1)
	}
	if err == nil && last[0] != '\n' {
		_, err = file.WriteString("\n")
		size, err = size+1, errors.Join(err, file.Sync())
	}
	if err != nil {
		return nil, err
	}
	return msgpack.Marshal(appendMark{a.file, size})
}

func (a *appender) Deliver(_ context.Context, encodedMark, data []byte) (err error) {
	var mark appendMark
	if err := msgpack.Unmarshal(encodedMark, &mark); err != nil {
		return err
	}
	// If the folder has been moved since, the output has moved with it.
	if _, err := os.Stat(filepath.Dir(mark.Path)); err != nil && a.file != "" {
		mark.Path = a.file
	}
	file, size, err := openToAppend(mark.Path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	there := make([]byte, max(0, min(size-mark.Offset, int64(len(data)))))
	if _, err := file.ReadAt(there, mark.Offset); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	done, ours := delivered(there, data)
	if !ours {
		done = 0
	} else if done < len(there) {
		err = file.Truncate(mark.Offset + int64(done))
	}
	if err == nil {
		_, err = file.Write(data[done:])
	}
	if err == nil && mark.Offset == 0 {
		err = syncFolder(filepath.Dir(mark.Path))
	}
	return errors.Join(err, file.Sync())
}

// delivered returns how much of data is there in one piece, and whether what is
// there comes from data at all. A power cut can leave zeros where a write had not landed.
func delivered(there, data []byte) (done int, ours bool) {
	done = len(there)
	for i, b := range there {
		if b != data[i] && b != 0 {
			return 0, false
		} else if b != data[i] {
			done = min(done, i)
		}
	}
	return done, true
}

func openToAppend(path string) (file *os.File, size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, 0, err
	}
	if file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return nil, 0, err
	}
	if size, err = file.Seek(0, io.SeekEnd); err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, size, nil
}
