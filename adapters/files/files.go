// Package files has the spout of that name, which reads files on this machine or in HDFS.
//
// It is exactly-once, since it keeps each file's position in the checkpoint. It finds files, follows
// them as they grow and are rotated, and cuts them into lines. What a row holds is left to package records.
package files

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/topohost/topohost/adapters/internal/include"
	"github.com/topohost/topohost/adapters/internal/place"
	"github.com/topohost/topohost/adapters/internal/write"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/mount"
)

// The fields that "include" can add.
const (
	fileField       = "file"
	lineNumberField = "line_number"
)

var extras = include.Choices{fileField, lineNumberField}

// Register adds the spout to a catalog, and the bolt "write" with it.
func Register(catalog component.Catalog) {
	catalog.Builtins["files"] = func() component.Definition { return new(definition) }
	catalog.Builtins["write"] = write.New
}

type definition struct {
	path, format, encodingName *option.Value
	archive, badFiles          *option.Value
	include                    []*option.Value
	settle                     time.Duration
	unsound                    struct{ format, include bool }
	multiline                  multiline
	recordOptions

	plan                     *component.Plan
	source                   place.Place
	planned                  pattern // Without a server, every name with a glob's characters is taken for a glob.
	archiveFolder, badFolder string
	encoding                 textEncoding

	mover     *mover
	makeMover sync.Once
	batch     datedBatch

	// What the tasks found at their first look, which the last of them reports.
	firstLook struct {
		sync.Mutex
		tasks, files    int
		bytes           int64
		anyNew, anyRead bool
	}
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Reads lines, CSV, TSV, JSON Lines and Parquet, and follows files as they come.", Page: "files.md",
		Example: `{"with": {"path": "exports/*.csv", "types": {"amount": "float"}}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	spec.Name(&d.path, "path", "A file, a folder or a glob to read.").Required().Tolerate(nil).
		More(`A glob may have "*", "?", "[…]", "{a,b}" and "**". It may be an [hdfs:// URL](hdfs.md).`)
	spec.Name(&d.format, "format", "What a file holds, if not what the path's extension says.").
		OneOf(linesFormat, csvFormat, tsvFormat, jsonlFormat, parquetFormat).Tolerate(&d.unsound.format).Otherwise(`by the extension, else "lines"`)
	spec.Name(&d.encodingName, "encoding", "The encoding of files that start with no byte order mark.").Default("utf-8").Tolerate(nil).
		Offer("utf-8", "windows-1252", "gbk", "gb18030", "big5", "shift_jis")
	extras.Declare(spec, &d.include, `Fields to add at the end: "file" and "line_number".`).Tolerate(&d.unsound.include)
	spec.Name(&d.archive, "archive", "A folder to move finished files to.").Tolerate(nil)
	spec.Name(&d.badFiles, "bad_files", "A folder to move files that cannot be read to, each with its reason.").Tolerate(nil)
	spec.Duration(&d.settle, 0, "settle", "How long a file must be unchanged to count as complete.").Default("2s").Tolerate(nil)
	d.multiline.declare(spec)
	d.declareRecords(spec)
}

// Prepare does the planning, because the fields may have to be read from files.
func (d *definition) Prepare(ctx context.Context, plan *component.Plan, _ int) bool {
	d.plan, plan.StateLayout = plan, component.StateLayout{Kind: component.SubkeyedLayout, Key: []string{fileField}}
	plan.Spreads = true
	var err error
	if d.encoding, err = findEncoding(d.encodingName.Text); err != nil {
		plan.Problem(d.encodingName, "Some that it can be: utf-8, gbk, gb18030, big5, shift_jis, latin1, windows-1252, utf-16le.", "%v", err)
	}
	extras.Check(plan, d.include)
	if d.chooseFormat(); d.path != nil {
		d.planPath(plan)
	}
	d.multiline.plan(plan, d.holds)
	d.planRecords(ctx)
	return true
}

func (d *definition) Plan(plan *component.Plan) {
	plan.Emit(slices.Concat(d.dialect.Fields, option.Texts(d.include))...)
	// Which fields a wrong format or include was meant to give cannot be told.
	plan.OutputsUnknown = d.unsound.format || d.unsound.include || d.dialect.Fields == nil
}

func (d *definition) planPath(plan *component.Plan) {
	var ok bool
	if d.source, ok = place.Plan(plan, d.path); !ok {
		return
	}
	var err error
	if d.planned, err = d.newPattern(func(path string) bool {
		_, err := os.Lstat(path)
		return d.source.IsLocal() && err == nil
	}); err != nil {
		plan.Problem(d.path, "", "%v", err)
	}
	if info, err := os.Stat(d.source.Path); d.path.Text == "-" || d.source.IsLocal() && err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		plan.Problem(d.path, `Redirect it to a file, which can be followed while it grows, or pipe it to a "stdin" spout.`,
			"%s is a pipe or a device, which could not be read again after a crash", d.path)
	}
	if d.source.IsLocal() && mount.MayBeUnshared(plan, d.source.Path) {
		plan.Warn(d.path, "Use an hdfs:// path, unless all hosts mount one disk there.",
			"each host of the cluster reads only its share of the names at %s, so a file that only another host has is never read", d.path)
	}
	d.archiveFolder, d.badFolder = d.planFolder(d.archive, "the archive"), d.planFolder(d.badFiles, "the folder of bad files")
	plan.Reads = d.planned.reaches
}

// planFolder returns the path of a folder that files are moved to, or "".
func (d *definition) planFolder(given *option.Value, what string) string {
	if given == nil {
		return ""
	}
	folder, ok := place.Plan(d.plan, given)
	switch root := d.planned.root; {
	case !ok:
		return ""
	case folder.Prefix() != d.source.Prefix():
		d.plan.Problem(given, "Give a folder like "+d.source.Prefix()+filepath.Join(filepath.Dir(root), "done")+".",
			"%s is not in the same file system as the files to read", what)
	case folder.Path == root || within(folder.Path, root):
		d.plan.Problem(given, "Choose a folder beside it or inside it.", "%s would hold the files to read", what)
	}
	d.planned.excluded = append(d.planned.excluded, folder.Path)
	return folder.Path
}

// formatExtension returns the extension of a path, apart from that of its compression.
func formatExtension(path string) string {
	if compressionOf(path) != nil {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return strings.ToLower(filepath.Ext(path))
}

func (d *definition) Close() error {
	if d.mover != nil {
		d.mover.disk.Close()
	}
	return nil
}

// nameOf returns what a file is called in messages. Inside the topology's folder that is a relative path.
func (d *definition) nameOf(path string) string {
	if d.source.IsLocal() && within(d.plan.Dir, path) {
		return relative(d.plan.Dir, path)
	}
	return d.source.Prefix() + path
}

// keyOf returns what a file is known by. The topology's folder can be moved, and
// a NameNode can be given another address, without their files being read again.
func (d *definition) keyOf(path string) string {
	if d.source.IsLocal() {
		return d.nameOf(path)
	}
	return "hdfs://" + path
}
