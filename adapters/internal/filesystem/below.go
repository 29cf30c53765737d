package filesystem

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Below is Local for files whose names come from data. It writes only ordinary files, and follows no link below folder.
// Unlike other FSs, several can be used at once on the same new folders.
func Below(folder string) FS { return below{folder: folder} }

type below struct {
	local
	folder string
}

// making keeps a folder from being used before the goroutine that made it has synced its name.
var making sync.Mutex

func (b below) Claim(path string, evict bool) (int64, error) {
	err := CheckBelow(b.folder, path)
	if err != nil {
		return 0, &fs.PathError{Op: "write", Path: path, Err: err}
	}
	making.Lock()
	err = b.MakeFolder(filepath.Dir(path))
	if making.Unlock(); err != nil {
		return 0, err
	}
	return b.local.Claim(path, evict)
}

func (b below) Remove(path string) error {
	if err := CheckBelow(b.folder, path); err != nil {
		return &fs.PathError{Op: "remove", Path: path, Err: err}
	}
	return b.local.Remove(path)
}

// CheckBelow says what keeps a path that is within folder from being an ordinary file in ordinary folders.
// What is missing or cannot be looked at is no fault.
func CheckBelow(folder, path string) error {
	for at := path; len(at) > len(folder); at = filepath.Dir(at) {
		switch info, err := os.Lstat(at); {
		case err != nil:
		case info.Mode()&fs.ModeSymlink != 0:
			return fmt.Errorf("%s is a symbolic link, and none is followed below %s", at, folder)
		case at == path && !info.Mode().IsRegular():
			return errors.New("it is a folder, a pipe or a device")
		case at != path && !info.IsDir():
			return fmt.Errorf("%s is not a folder", at)
		}
	}
	return nil
}
