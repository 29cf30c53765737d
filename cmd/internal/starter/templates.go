// Package starter writes new projects from templates, and never changes a file that is already there.
package starter

import (
	"io/fs"
	"strings"

	"github.com/topohost/topohost/examples"
)

// A Template is an example that can be written as a project of its own.
type Template struct {
	Name, Summary string
	Packages      []string // What its code imports from outside the standard library, as pip names it.
	Outputs       []string // The files that a run writes.
	Show          string   // A command that shows the results of a run.
}

// Templates lists them all. The first is the default.
var Templates = []Template{
	{
		Name: "orders", Summary: "CSV in, a Python function, totals by day, CSV out",
		Outputs: []string{"revenue.csv"}, Show: "cat revenue.csv",
	},
	{
		Name: "mobilelog", Summary: "Parse access logs, count by phone number and hour, save alerts in a table",
		Show: "topohost scan t_mobilenet_threshold --limit 5",
	},
}

// A File belongs to a project.
type File struct {
	Path    string // Within the project, with slashes.
	Content []byte
	// Optional says that the project works with the user's own file of this name.
	Optional bool
}

// IgnoreFile is the name of the file that holds a template's Ignored.
const IgnoreFile = ".gitignore"

// Ignored returns git's patterns for what running and testing the project leaves behind.
func (t Template) Ignored() []string {
	patterns := []string{".topohost/", ".venv/", "__pycache__/", ".pytest_cache/"}
	for _, output := range t.Outputs {
		patterns = append(patterns, "/"+output)
	}
	return patterns
}

// Files returns all that a new project has.
func (t Template) Files() ([]File, error) {
	files := []File{{Path: IgnoreFile, Content: []byte(strings.Join(t.Ignored(), "\n") + "\n"), Optional: true}}
	err := fs.WalkDir(examples.Templates, t.Name, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := examples.Templates.ReadFile(path)
		files = append(files, File{Path: strings.TrimPrefix(path, t.Name+"/"), Content: content})
		return err
	})
	return files, err
}
