// Package starter writes new projects from templates, and never changes a file that is already there.
package starter

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"

	"github.com/topohost/topohost/examples"
	"github.com/topohost/topohost/host"
)

// A Template is an example that can be written as a project of its own.
type Template struct {
	Name, Summary string
	Packages      []string // What its code imports from outside the standard library, as pip names it.
	Prepare       string   // A command that must come before the first run.
	Service       string   // A command that must be running meanwhile.
	Outputs       []string // The files that those and a run write.
	BadRow        bool     // The sample has one, to show a dead letter.
	Show          string   // A command that shows the results of a run.
}

// Templates lists them all. The first is the default.
var Templates = []Template{
	{
		Name: "orders", Summary: "CSV in, a Python function, totals by day, CSV out",
		Outputs: []string{"revenue.csv"}, Show: "cat revenue.csv",
	},
	{
		Name: "scoring", Summary: "Score payments with a scikit-learn model, a pandas frame at a time",
		Packages: []string{"pandas", "scikit-learn"}, Prepare: "python3 train.py",
		Outputs: []string{"model.joblib", "scores.csv"}, BadRow: true, Show: "cat scores.csv",
	},
	{
		Name: "enrich", Summary: "Call a slow HTTP service with async, many requests at once",
		Packages: []string{"aiohttp"}, Service: "python3 service.py",
		Outputs: []string{"enriched.csv"}, BadRow: true, Show: "cat enriched.csv",
	},
	{
		Name: "sessions", Summary: "Visits from clicks, with a function that has state and a timer",
		Outputs: []string{"visits.jsonl"}, Show: "cat visits.jsonl",
	},
	{
		Name: "mobilelog", Summary: "Parse access logs, count by phone number and hour, save alerts in a table",
		Show: "topohost scan t_mobilenet_threshold --limit 5",
	},
}

type file struct {
	path     string // Within the project.
	content  []byte
	optional bool // The project works with the user's own file of this name.
}

// The files that a project has and its example does not.
const (
	IgnoreFile = ".gitignore"
	SchemaFile = "topology.schema.json"
)

// Ignored returns git's patterns for what running and testing the project leaves behind.
func (t Template) Ignored() []string {
	patterns := []string{".topohost/", ".venv/", "__pycache__/", ".pytest_cache/"}
	for _, output := range t.Outputs {
		patterns = append(patterns, "/"+output)
	}
	return patterns
}

// files returns all that a new project has, in order of path.
func (t Template) files(schema []byte) ([]file, error) {
	files := []file{
		{path: IgnoreFile, content: []byte(strings.Join(t.Ignored(), "\n") + "\n"), optional: true},
		{path: SchemaFile, content: schema, optional: true},
	}
	err := fs.WalkDir(examples.Templates, t.Name, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := examples.Templates.ReadFile(path)
		if entry.Name() == host.DefaultFile {
			content = bytes.Replace(content, []byte("{\n"), []byte("{\n  \"$schema\": \"./"+SchemaFile+"\",\n"), 1)
		}
		files = append(files, file{path: strings.TrimPrefix(path, t.Name+"/"), content: content})
		return err
	})
	slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.path, b.path) })
	return files, err
}
