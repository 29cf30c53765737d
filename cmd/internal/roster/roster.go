// Package roster lists the topologies that are running for one user.
//
// Each host keeps a file locked in a folder of the user's. The lock ends with its process,
// so a file that can be locked is left from a crash, whatever has become of its PID.
package roster

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const extension = ".json"

// An Entry is one running host. Its paths are absolute.
type Entry struct {
	Name     string    `json:"name"`
	PID      int       `json:"pid"`
	Started  time.Time `json:"started"`
	File     string    `json:"file"`
	StateDir string    `json:"state_dir"`
	UI       string    `json:"ui,omitempty"`
	// Loading says that it is not ready to answer yet.
	Loading bool `json:"loading,omitempty"`
}

// folder is not $XDG_RUNTIME_DIR, which a login has and cron does not.
func folder() (string, error) {
	cache, err := os.UserCacheDir()
	if chosen := os.Getenv("XDG_CACHE_HOME"); filepath.IsAbs(chosen) { // On macOS too.
		cache, err = chosen, nil
	}
	return filepath.Join(cache, "topohost", "running"), err
}

// Join lists a host until leave is called or the process ends.
func Join(e Entry) (leave func(), err error) {
	dir, err := folder()
	if err != nil {
		return nil, err
	} else if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	_, _ = List() // It clears away what crashes have left.
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return nil, err
	}
	// It gets the name that List looks for only when it is locked and whole.
	path := file.Name() + extension
	if err = errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_EX), json.NewEncoder(file).Encode(e)); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return func() { _, _ = os.Remove(path), file.Close() }, nil // The next List would do as much.
}

// List returns the running hosts, by name and then by state folder.
func List() (entries []Entry, err error) {
	dir, err := folder()
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		if strings.HasSuffix(file.Name(), extension) {
			if e, alive := read(filepath.Join(dir, file.Name())); alive {
				entries = append(entries, e)
			}
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.StateDir, b.StateDir), a.Started.Compare(b.Started))
	})
	return entries, nil
}

func read(path string) (e Entry, alive bool) {
	file, err := os.Open(path)
	if err != nil {
		return e, false
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		_ = os.Remove(path) // Another List may have been first.
		return e, false
	}
	return e, json.NewDecoder(file).Decode(&e) == nil
}
