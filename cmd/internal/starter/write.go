package starter

import (
	"bytes"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// An Outcome says what became of a project's files. Those that were there already, unchanged, are in neither list.
type Outcome struct {
	Written []string
	Kept    []string // Optional files of which the user has their own.
}

// An InTheWayError names the user's files that a project or its first run would replace.
type InTheWayError []string

func (e InTheWayError) Error() string { return "would replace " + strings.Join(e, ", ") }

// Write makes the project in folder, or completes it, with the JSON Schema for its topology.
// After an error, the folder is as it was.
func (t Template) Write(folder string, schema []byte) (Outcome, error) {
	files, err := t.files(schema)
	if err != nil {
		return Outcome{}, err
	}
	var (
		outcome  Outcome
		missing  []file
		inTheWay InTheWayError
		resumed  bool
	)
	for _, file := range files {
		switch obstacle := obstacleTo(folder, file.path); {
		case obstacle == "":
			missing = append(missing, file)
		case holds(filepath.Join(folder, file.path), file.content):
			resumed = resumed || !file.optional
		case file.optional:
			outcome.Kept = append(outcome.Kept, file.path)
		default:
			inTheWay = append(inTheWay, obstacle)
		}
	}
	for _, output := range t.Outputs {
		// Where the project was already, its outputs are its own.
		if obstacle := obstacleTo(folder, output); obstacle != "" && !resumed {
			inTheWay = append(inTheWay, obstacle)
		}
	}
	if inTheWay != nil {
		return Outcome{}, slices.Compact(inTheWay)
	}
	var made creations
	for _, file := range missing {
		if err := made.file(filepath.Join(folder, file.path), file.content); err != nil {
			return Outcome{}, errors.Join(err, made.undo())
		}
		outcome.Written = append(outcome.Written, file.path)
	}
	return outcome, nil
}

// obstacleTo returns name if it is taken, or else a folder above it that something else has the name of, or "".
func obstacleTo(folder, name string) string {
	if exists(filepath.Join(folder, name)) {
		return name
	}
	for above := path.Dir(name); above != "."; above = path.Dir(above) {
		if full := filepath.Join(folder, above); exists(full) && !isFolder(full) {
			return above
		}
	}
	return ""
}

// exists counts a link to nowhere.
func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func holds(name string, content []byte) bool {
	// The user's file may be huge, or a pipe.
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(content)) {
		return false
	}
	present, err := os.ReadFile(name)
	return err == nil && bytes.Equal(present, content)
}

// creations are the files and folders made so far, in order.
type creations []string

func (c *creations) file(name string, content []byte) error {
	if err := c.folder(filepath.Dir(name)); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	*c = append(*c, name)
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (c *creations) folder(name string) error {
	if isFolder(name) {
		return nil
	}
	if above := filepath.Dir(name); above != name {
		if err := c.folder(above); err != nil {
			return err
		}
	}
	if err := os.Mkdir(name, 0o777); err != nil {
		return err
	}
	*c = append(*c, name)
	return nil
}

func (c *creations) undo() (err error) {
	for _, name := range slices.Backward(*c) {
		err = errors.Join(err, os.Remove(name))
	}
	return err
}
