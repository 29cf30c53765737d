package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/filesystem"
)

// An appender adds a checkpoint's lines to a file exactly once. The checkpoint
// records where they start, so a second delivery can see how many are there. The
// file is opened by name each time, so it may be rotated while the topology runs.
type appender struct {
	file place
	disk filesystem.FS
}

type appendMark struct {
	Path   string `msgpack:"path"`
	Offset int64  `msgpack:"offset"`
	// Unended says that someone else left the last line without its newline. It must not swallow our first.
	Unended bool `msgpack:"unended,omitempty"`
}

func (a *appender) Mark(context.Context, []byte) ([]byte, error) {
	size, err := a.disk.Claim(a.file.path, false)
	if err != nil {
		return nil, err
	}
	last, err := readPart(a.disk, a.file.path, size-1, min(size, 1))
	if err != nil {
		return nil, err
	}
	return msgpack.Marshal(appendMark{a.file.String(), size, len(last) > 0 && last[0] != '\n'})
}

func (a *appender) Deliver(_ context.Context, encodedMark, data []byte) error {
	var mark appendMark
	if err := msgpack.Unmarshal(encodedMark, &mark); err != nil || mark.Path == "" {
		return errors.New("an earlier run left output of another kind of bolt with this name. Undo the edit, or rename this bolt")
	}
	if mark.Path == a.file.String() {
		return deliver(a.disk, a.file.path, mark, data)
	}
	earlier, err := parsePlace(mark.Path)
	if err != nil {
		return err
	}
	disk := earlier.connect(func() bool { return false })
	defer disk.Close()
	// If the folder has been moved since, or its NameNode has, the output has moved with it.
	_, err = disk.Stat(filepath.Dir(earlier.path))
	if isUnavailable(err) && (a.file.isLocal() || a.file.path != earlier.path) {
		return err
	} else if err != nil && a.file.path != "" {
		return deliver(a.disk, a.file.path, mark, data)
	}
	return deliver(disk, earlier.path, mark, data)
}

func deliver(disk filesystem.FS, path string, mark appendMark, data []byte) error {
	size, err := disk.Claim(path, true)
	if err != nil {
		return err
	}
	if mark.Unended && size >= mark.Offset {
		data = append([]byte("\n"), data...)
	}
	there, err := readPart(disk, path, mark.Offset, min(size-mark.Offset, int64(len(data))))
	if err != nil {
		return err
	}
	done, ours := delivered(there, data)
	if ours && done < len(there) {
		if err := disk.Truncate(path, mark.Offset+int64(done)); err != nil {
			return err
		}
	}
	return disk.Append(path, data[done:])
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

// readPart returns up to length bytes of a file.
func readPart(disk filesystem.FS, path string, offset, length int64) ([]byte, error) {
	if length <= 0 {
		return nil, nil
	}
	file, err := disk.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // It has just been rotated.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	part := make([]byte, length)
	n, err := file.ReadAt(part, offset)
	if err != nil && err != io.EOF { //nolint:errorlint // A server's broken connection wraps it too.
		return nil, err
	}
	return part[:n], nil
}
