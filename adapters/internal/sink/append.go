package sink

import (
	"errors"
	"io"
	"io/fs"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/adapters/internal/filesystem"
)

// AppendOnce appends the part of data that is not already at offset, in a claimed file of the given size.
func AppendOnce(disk filesystem.FS, path string, size, offset int64, data []byte) error {
	there, err := ReadPart(disk, path, offset, min(size-offset, int64(len(data))))
	if err != nil {
		return err
	}
	done, ours := delivered(there, data)
	if ours && done < len(there) {
		if err := disk.Truncate(path, offset+int64(done)); err != nil {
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

// ReadPart returns up to length bytes of a file.
func ReadPart(disk filesystem.FS, path string, offset, length int64) ([]byte, error) {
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

// ClaimWithHeader is Claim for a file that must start with the header of f. It writes one that
// is missing or was cut short, and refuses another, calling the file name.
func ClaimWithHeader(disk filesystem.FS, path, name string, f *encode.Format, evict bool) (size int64, err error) {
	if size, err = disk.Claim(path, evict); err != nil {
		return 0, err
	}
	lacking, err := checkHeader(disk, path, f)
	if err != nil || !lacking {
		return size, refused(name, err)
	}
	header := f.Header()
	return int64(len(header)), AppendOnce(disk, path, size, 0, header)
}

// checkHeader reports whether a file holds at most a part of f's header, or returns a Mismatch if it has other columns.
func checkHeader(disk filesystem.FS, path string, f *encode.Format) (lacking bool, err error) {
	header := f.Header()
	if header == nil {
		return false, nil
	}
	// The same names take more room if all are quoted.
	start, err := ReadPart(disk, path, 0, int64(3*len(header)+1024))
	if err != nil {
		return false, err
	}
	if len(start) <= len(header) {
		if done, ours := delivered(start, header); ours {
			return done < len(header), nil
		}
	}
	return false, f.CheckHeader(start)
}
