package files

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/place"
	"github.com/topohost/topohost/host/unstable/outage"
)

// A pattern selects files. root is taken literally; without a glob it is the file, or the folder that holds them.
type pattern struct {
	prefix     string // The URL of its file system, or "" for this machine's.
	root, glob string
	excluded   []string // Folders that are never read.
}

func (d *definition) newPattern(exists func(path string) bool) (pattern, error) {
	p := pattern{prefix: d.source.Prefix(), root: d.source.Path}
	// A name that exists is not a glob, whatever characters it has.
	for isGlob(p.root) && !exists(p.root) {
		p.root, p.glob = filepath.Dir(p.root), filepath.Join(filepath.Base(p.root), p.glob)
	}
	if !doublestar.ValidatePattern(p.glob) {
		return p, fmt.Errorf("%q is not a valid glob: a bracket or brace is not closed", p.glob)
	}
	// Windows often saves EXPORT.CSV, and does not show that it has.
	if extension := "." + d.holds; d.holds != linesFormat && formatExtension(p.glob) == extension {
		p.glob = regexp.MustCompile(`(?i)\`+extension+`\b`).ReplaceAllStringFunc(p.glob, inAnyCase)
	}
	return p, nil
}

func inAnyCase(extension string) string {
	glob := "."
	for _, letter := range extension[1:] {
		glob += fmt.Sprintf("[%c%c]", unicode.ToLower(letter), unicode.ToUpper(letter))
	}
	return glob
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[{") }

// shortName returns the name of a selected file within the folder that holds them all.
func (p pattern) shortName(path string) string {
	if !within(p.root, path) {
		return filepath.Base(path)
	}
	return relative(p.root, path)
}

// folder returns the local folder that holds all the selected files.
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
	if !within(p.root, path) || slices.ContainsFunc(p.excluded, func(folder string) bool { return within(folder, path) }) {
		return false
	}
	name := relative(p.root, path)
	return doublestar.MatchUnvalidated(p.globOrAll(), name) && !slices.ContainsFunc(strings.Split(name, "/"), isIgnored)
}

func (p pattern) matchesName(name string) bool { return p.matches(filepath.Join(p.root, name)) }

// reaches is matches for a URL, or for a local path that may lead to the same place through links.
func (p pattern) reaches(path string) bool {
	if p.prefix != "" || !filepath.IsAbs(path) {
		path, isHere := strings.CutPrefix(path, p.prefix)
		return isHere && p.matches(path)
	}
	resolved := pattern{root: place.WithoutLinks(p.root), glob: p.glob}
	for _, folder := range p.excluded {
		resolved.excluded = append(resolved.excluded, place.WithoutLinks(folder))
	}
	return p.matches(path) || resolved.matches(place.WithoutLinks(path))
}

func (p pattern) globOrAll() string {
	if p.glob == "" {
		return "*"
	}
	return p.glob
}

// isIgnored picks out hidden files, and what Hadoop leaves beside its output or is still writing.
func isIgnored(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "._COPYING_") ||
		slices.Contains([]string{"_SUCCESS", "_temporary", "_metadata", "_common_metadata"}, name)
}

// nearMiss ends a sentence that says that nothing matches.
func (p pattern) nearMiss(disk filesystem.FS) string {
	folder := p.newListing(disk)
	if _, err := folder.Stat("."); err != nil && !outage.Is(err) {
		return ": there is no " + p.prefix + p.root
	}
	names := folder.glob(p.globOrAll()+"*", doublestar.WithCaseInsensitive())
	if names = slices.DeleteFunc(names, isIgnored); len(names) > 0 && p.glob != "" {
		return fmt.Sprintf(", though %s is there: letter case and the whole ending count", names[0])
	}
	names = folder.glob("*/" + p.globOrAll())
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
