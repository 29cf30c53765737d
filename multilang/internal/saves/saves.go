// Package saves notices when files are saved.
//
// It looks at them in turn. They are few, and unlike the system's notifications that works
// for every editor's way of saving, through links, and on folders shared with a container.
package saves

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/topohost/topohost/host/unstable/retry"
)

const interval = 50 * time.Millisecond

// Files are the versions of some files that were last seen, with nil for none.
type Files map[string]os.FileInfo

// Nearby widens a wait to the files beside the followed ones. After code has failed to load, the
// one to be mended may be new, or one that was never got to.
type Nearby struct {
	Extensions []string
	Folders    []string // Others to look in.
	ReadAfter  time.Time
}

// Add starts to follow the files that are not yet followed. One that was saved after readAfter counts as changed.
func (f Files) Add(readAfter time.Time, paths ...string) {
	for _, path := range paths {
		if _, followed := f[path]; followed {
			continue
		}
		if f[path] = stat(path); f[path] != nil && f[path].ModTime().After(readAfter) && f[path].ModTime().Before(time.Now()) {
			f[path] = nil
		}
	}
}

// Await returns the names of the files that have been saved, once they are no longer being written, or nothing if ctx ends first.
func (f Files) Await(ctx context.Context, nearby Nearby) string {
	seen, saved := maps.Clone(f), map[string]bool{}
	for quiet := true; !quiet || len(saved) == 0; {
		if retry.Sleep(ctx, interval) != nil {
			return ""
		}
		seen.Add(nearby.ReadAfter, f.neighbours(nearby)...)
		quiet = true
		for path, before := range seen {
			// An editor may remove a file on its way to saving it.
			if now := stat(path); now != nil && !isSame(before, now) {
				seen[path], saved[filepath.Base(path)], quiet = now, true, false
			}
		}
	}
	for path := range f {
		f[path] = seen[path]
	}
	return strings.Join(slices.Sorted(maps.Keys(saved)), " and ")
}

// During calls load, and ends its context if files are saved meanwhile, since what it loads is then
// out of date and may never finish. It returns their names. load must not use f.
func (f Files) During(ctx context.Context, nearby Nearby, load func(context.Context)) string {
	ctx, cancel := context.WithCancel(ctx)
	saved := make(chan string, 1)
	go func() {
		saved <- f.Await(ctx, nearby)
		cancel()
	}()
	load(ctx)
	cancel()
	return <-saved
}

func (f Files) neighbours(nearby Nearby) (paths []string) {
	if nearby.Extensions == nil {
		return nil
	}
	folders := slices.Clone(nearby.Folders)
	for path := range f {
		folders = append(folders, filepath.Dir(path))
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		entries, _ := os.ReadDir(folder) // One that is gone has none.
		for _, entry := range entries {
			if name := entry.Name(); name[0] != '.' && slices.Contains(nearby.Extensions, filepath.Ext(name)) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	return paths
}

func stat(path string) os.FileInfo {
	info, _ := os.Stat(path) // Loading the file says what is wrong with it.
	return info
}

func isSame(a, b os.FileInfo) bool {
	return a != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
