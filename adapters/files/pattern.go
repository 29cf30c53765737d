package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A pattern selects files. root is taken literally; without a glob it is the file, or the folder that holds them.
type pattern struct {
	root, glob string
	excluded   string // A folder that is never read.
}

func newPattern(path string) (pattern, error) {
	p := pattern{root: path}
	// A name that exists is not a glob, whatever characters it has.
	for isGlob(p.root) {
		if _, err := os.Lstat(p.root); err == nil {
			break
		}
		p.root, p.glob = filepath.Dir(p.root), filepath.Join(filepath.Base(p.root), p.glob)
	}
	if !doublestar.ValidatePattern(p.glob) {
		return p, fmt.Errorf("%q is not a valid glob: a bracket or brace is not closed", p.glob)
	}
	return p, nil
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[{") }

// folder returns the folder that holds all the selected files.
func (p pattern) folder() string {
	if info, err := os.Stat(p.root); p.glob == "" && err == nil && !info.IsDir() {
		return filepath.Dir(p.root)
	}
	return p.root
}

func (p pattern) matches(path string) bool {
	if path == p.root {
		return p.glob == ""
	}
	if !within(p.root, path) || p.excluded != "" && within(p.excluded, path) {
		return false
	}
	name := relative(p.root, path)
	return doublestar.MatchUnvalidated(p.globOrAll(), name) && !slices.ContainsFunc(strings.Split(name, "/"), isIgnored)
}

func (p pattern) matchesName(name string) bool { return p.matches(filepath.Join(p.root, name)) }

// reaches is matches for a path that may lead to the same place through links.
func (p pattern) reaches(path string) bool {
	resolved := pattern{root: withoutLinks(p.root), glob: p.glob}
	if p.excluded != "" {
		resolved.excluded = withoutLinks(p.excluded)
	}
	return p.matches(path) || resolved.matches(withoutLinks(path))
}

// withoutLinks resolves the links in as much of an absolute path as exists.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(withoutLinks(filepath.Dir(path)), filepath.Base(path))
}

func (p pattern) globOrAll() string {
	if p.glob == "" {
		return "*"
	}
	return p.glob
}

// isIgnored picks out hidden files, and what Hadoop leaves beside its output or is still writing.
func isIgnored(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "._COPYING_") || name == "_SUCCESS" || name == "_temporary"
}

// list returns the paths that match, sorted. With an error, there may be more.
func (p pattern) list() (paths []string, err error) {
	if info, err := os.Stat(p.root); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	} else if !info.IsDir() && p.glob == "" {
		return []string{p.root}, nil
	}
	folder := &notingFS{FS: os.DirFS(p.root)}
	names, err := doublestar.Glob(folder, p.globOrAll(), doublestar.WithFilesOnly(), doublestar.WithNoHidden())
	for _, name := range names {
		if path := filepath.Join(p.root, name); p.matches(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths, errors.Join(err, folder.err)
}

// notingFS remembers a folder that could not be read, which the glob would pass over in silence.
type notingFS struct {
	fs.FS
	err error
}

func (n *notingFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(n.FS, name)
	if errors.Is(err, fs.ErrPermission) {
		n.err = err
	}
	return entries, err
}

func (n *notingFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(n.FS, name) }

// nearMiss ends a sentence that says that nothing matches.
func (p pattern) nearMiss() string {
	if _, err := os.Stat(p.root); err != nil {
		return ": there is no " + p.root
	}
	names, _ := doublestar.Glob(os.DirFS(p.root), p.globOrAll()+"*",
		doublestar.WithFilesOnly(), doublestar.WithNoHidden(), doublestar.WithCaseInsensitive())
	if names = slices.DeleteFunc(names, isIgnored); len(names) > 0 && p.glob != "" {
		return fmt.Sprintf(", though %s is there: letter case and the whole ending count", names[0])
	}
	names, _ = doublestar.Glob(os.DirFS(p.root), "*/"+p.globOrAll(), doublestar.WithFilesOnly(), doublestar.WithNoHidden())
	if i := slices.IndexFunc(names, pattern{root: p.root, glob: "**", excluded: p.excluded}.matchesName); i >= 0 {
		return fmt.Sprintf(", though %s is there: ** reaches into folders", names[i])
	}
	return ""
}

func within(folder, path string) bool {
	return strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// relative returns the rest of a path that is within folder.
func relative(folder, path string) string { return strings.TrimPrefix(path[len(folder):], "/") }
