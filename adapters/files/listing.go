package files

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/host/unstable/outage"
)

// A listing is what a pattern matched at one time. While it is made, it is the fs.FS that the glob walks.
type listing struct {
	paths   []string        // Sorted.
	folders map[string]bool // Those that were listed.
	// err is the last failure to look somewhere, which the glob would pass over in silence. There may be more paths.
	err error

	// Only for a remote file system:
	stamps map[string]filesystem.Stamp // Those that came free with the names.
	signs  map[string]sign             // Of all that was looked at or into. While they stay, no name has come or gone.

	disk filesystem.FS
	root string
}

// A sign is the size and time of a file or folder. It is zero for one that is not there.
type sign struct{ size, modified int64 }

func signOf(info fs.FileInfo) sign {
	if info == nil {
		return sign{}
	}
	return sign{info.Size(), info.ModTime().UnixNano()}
}

func (p pattern) newListing(disk filesystem.FS) *listing {
	l := &listing{disk: disk, root: p.root, folders: map[string]bool{}}
	if p.prefix != "" {
		l.stamps, l.signs = map[string]filesystem.Stamp{}, map[string]sign{}
	}
	return l
}

func (p pattern) list(disk filesystem.FS) *listing {
	l := p.newListing(disk)
	if info, err := l.Stat("."); errors.Is(err, fs.ErrNotExist) {
		return l
	} else if l.err = err; err != nil {
		return l
	} else if !info.IsDir() && p.glob == "" {
		l.paths = []string{p.root}
		return l
	}
	for _, name := range l.glob(p.globOrAll()) {
		if path := filepath.Join(p.root, name); p.matches(path) {
			l.paths = append(l.paths, path)
		}
	}
	slices.Sort(l.paths)
	return l
}

func (l *listing) glob(glob string, options ...doublestar.GlobOption) []string {
	// It fails only for a malformed glob, which was refused at the start.
	names, _ := doublestar.Glob(l, glob, append(options, doublestar.WithFilesOnly(), doublestar.WithNoHidden())...)
	return names
}

func (l *listing) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (l *listing) Stat(name string) (fs.FileInfo, error) {
	if outage.Is(l.err) {
		return nil, l.err
	}
	path := filepath.Join(l.root, name)
	info, err := l.disk.Stat(path)
	if outage.Is(err) {
		l.err = err
	} else if _, noted := l.signs[path]; l.signs != nil && !noted {
		l.signs[path] = signOf(info)
	}
	return info, err
}

func (l *listing) ReadDir(name string) ([]fs.DirEntry, error) {
	path := filepath.Join(l.root, name)
	if _, noted := l.signs[path]; l.signs != nil && !noted {
		_, _ = l.Stat(name) // The sign must be older than the names.
	}
	if outage.Is(l.err) {
		return nil, l.err
	}
	entries, err := l.disk.ReadDir(path)
	if err == nil {
		l.folders[path] = true
	} else if errors.Is(err, fs.ErrPermission) || outage.Is(err) {
		l.err = err
	}
	for _, entry := range entries {
		if stamped, has := entry.(filesystem.Stamped); has {
			l.stamps[filepath.Join(path, entry.Name())] = stamped.Stamp()
		}
	}
	return entries, err
}
