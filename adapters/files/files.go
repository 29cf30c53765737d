// Package files reads and writes files: the built-ins files and write.
//
// Both are exactly-once. The spout keeps each file's position in the checkpoint,
// and write appends only what a checkpoint has committed.
package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// The fields that "include" can add.
const (
	fileField       = "file"
	lineNumberField = "line_number"
)

// NewSpout returns the definition of a files spout.
func NewSpout() component.Definition { return new(definition) }

type definition struct {
	path, format, encodingName, archive *option.Value
	include                             []*option.Value
	settle                              time.Duration
	unsound                             struct{ format, include bool }

	plan     *component.Plan
	pattern  pattern
	encoding textEncoding

	// What the tasks found at their first look, which the last of them reports.
	firstLook struct {
		sync.Mutex
		tasks, files int
		bytes        int64
		anyNew       bool
	}
}

func (d *definition) Declare(spec *option.Spec) {
	spec.Name(&d.path, "path", "A file, a folder or a glob to read.").Required().Tolerate(nil)
	spec.Name(&d.format, "format", "What a file holds.").OneOf("lines").Tolerate(&d.unsound.format)
	spec.Name(&d.encodingName, "encoding", "The encoding of files that start with no byte order mark.").Default("utf-8").Tolerate(nil)
	spec.Names(&d.include, "include", `Fields to add after "line": "file" and "line_number".`).Tolerate(&d.unsound.include)
	spec.Name(&d.archive, "archive", "A folder to move finished files to.").Tolerate(nil)
	spec.Duration(&d.settle, 0, "settle", "How long a file must be unchanged to count as complete.").Default("2s").Tolerate(nil)
}

func (d *definition) Plan(plan *component.Plan) {
	d.plan = plan
	var err error
	if d.encoding, err = findEncoding(d.encodingName.Text); err != nil {
		plan.Problem(d.encodingName, "Some that it can be: utf-8, gbk, gb18030, big5, shift_jis, latin1, windows-1252, utf-16le.", "%v", err)
	}
	extras := []string{fileField, lineNumberField}
	for _, name := range d.include {
		if !slices.Contains(extras, name.Text) {
			plan.Problem(name, option.Suggest(name.Text, "It can include", extras), "it cannot include %s", name)
		}
	}
	plan.Emit(append([]string{"line"}, option.Texts(d.include)...)...)
	// Which fields a wrong format or include was meant to give cannot be told.
	plan.OutputsUnknown = d.unsound.format || d.unsound.include
	if d.path != nil {
		d.planPath(plan)
	}
}

func (d *definition) planPath(plan *component.Plan) {
	checkLocal(plan, d.path)
	var err error
	if d.pattern, err = newPattern(d.path.Path()); err != nil {
		plan.Problem(d.path, "", "%v", err)
	}
	if info, err := os.Stat(d.path.Path()); d.path.Text == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		plan.Problem(d.path, "Redirect it to a file, which can be followed while it grows.",
			"%s is a pipe or a device, which could not be read again after a crash", d.path)
	}
	if extension := formatExtension(d.path.Text); d.format == nil && !d.unsound.format && slices.Contains(recordExtensions, extension) {
		plan.Problem(d.path, `To get its lines as text, add "format": "lines".`, "this version cannot read %s files as records", extension)
	}
	if d.archive != nil {
		checkLocal(plan, d.archive)
		if d.pattern.excluded = d.archive.Path(); d.pattern.excluded == d.pattern.folder() || within(d.pattern.excluded, d.pattern.root) {
			plan.Problem(d.archive, "Choose a folder beside it or inside it.", "the archive would hold the files to read")
		}
	}
	plan.Reads = d.pattern.reaches
}

// Files with these extensions hold records, so reading them as lines must be asked for.
var recordExtensions = []string{".csv", ".tsv", ".jsonl", ".parquet"}

// formatExtension returns the extension of a path, apart from that of its compression.
func formatExtension(path string) string {
	if compressionOf(path) != nil {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return strings.ToLower(filepath.Ext(path))
}

func checkLocal(plan *component.Plan, path *option.Value) {
	if scheme, _, isURL := strings.Cut(path.Text, "://"); isURL {
		plan.Problem(path, "Give a local path.", "this version cannot reach %s:// URLs", scheme)
	}
}

func (d *definition) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	if d.archive != nil {
		if err := os.MkdirAll(d.archive.Path(), 0o777); err != nil {
			return nil, fmt.Errorf("cannot make the archive: %w", err)
		}
	}
	s := &spout{definition: d, task: task, files: map[string]*file{}, unsettled: map[*file]time.Time{}}
	if !task.Once() {
		s.watcher = newWatcher(task)
	}
	return s, nil
}

// nameOf returns what a file is known by. Inside the topology's folder that is
// a relative path, so the folder can be moved without its files being read again.
func (d *definition) nameOf(path string) string {
	if within(d.plan.Dir, path) {
		return relative(d.plan.Dir, path)
	}
	return path
}

// reportFirstLook explains a run that finds nothing new, once every task has looked.
func (d *definition) reportFirstLook(task component.Task, files map[string]*file, anyNew bool) {
	look := &d.firstLook
	look.Lock()
	defer look.Unlock()
	look.tasks, look.files, look.anyNew = look.tasks+1, look.files+len(files), look.anyNew || anyNew
	for _, f := range files {
		look.bytes += f.seen.Size
	}
	switch path := d.nameOf(d.path.Path()); {
	case look.tasks < d.plan.Parallelism || look.anyNew:
	case look.files == 0:
		task.Log().Warn(path + " matches no files" + d.pattern.nearMiss())
	case look.bytes == 0:
		task.Log().Warn(fmt.Sprintf("nothing to read: %s matches only %s", path, english.Plural(look.files, "empty file", "")))
	default:
		task.Log().Info(fmt.Sprintf("nothing new: all that is in the %s at %s was read before. "+
			"--fresh starts over, and would apply edited code to it", english.Plural(look.files, "file", ""), path))
	}
}
