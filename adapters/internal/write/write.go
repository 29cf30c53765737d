// Package write has the built-in of that name, which writes files on this machine or in HDFS.
//
// It is exactly-once, since it writes only what a checkpoint has committed. Appending to one file is
// done here, and all that needs records of its own, such as rotation, is left to package sink.
package write

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/place"
	"github.com/topohost/topohost/adapters/internal/records"
	"github.com/topohost/topohost/adapters/internal/sink"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/mount"
)

// New returns the definition of a write bolt.
func New() component.Definition { return new(definition) }

type definition struct {
	options

	appender
	sink     sink.Sink     // For all but appending to one file.
	paths    *pathTemplate // Nil unless the path has times or fields.
	isStream bool          // Standard output, a pipe or a device: what is written cannot be looked at again.
	inputs   []component.Input
	keyAt    [][]int                // By input.
	first    atomic.Pointer[writer] // Its task says whether the run is stopping.

	streamHeader sync.Once
	hinted       atomic.Bool // It has said that Excel needs a byte order mark.
}

// These endings promise what it does not write.
var (
	archivePattern  = regexp.MustCompile(`(?i)\.(gz|zst)$`)
	workbookPattern = regexp.MustCompile(`(?i)\.(xls[xmb]?|ods)$`)
)

// A descriptor may lead to a file, but one that is the shell's: --fresh must not empty it.
var descriptorPattern = regexp.MustCompile(`^/dev/(std(out|err)|fd/\d+)$|^/proc/[^/]+/fd/\d+$`)

func (d *definition) Plan(plan *component.Plan) {
	d.inputs, d.format = plan.Inputs, d.planFormat(plan)
	d.sink.Options = sink.Options{Format: d.format, Rotation: d.planRotation(plan), Keyed: d.keyGiven != nil, Key: option.Texts(d.key)}
	if d.sink.Refresh = d.planRefresh(plan, &d.sink.Options); d.sink.Keyed {
		d.keyAt = plan.Positions("it keeps a row for each value of", d.key...)
		plan.Keyed, plan.Key, plan.StateShape = true, d.sink.Key, fmt.Sprintf("a file with the key %q", d.sink.Key)
		plan.StateLayout = component.StateLayout{Kind: component.MsgpackLayout, Key: []string{"of"}}
	}
	if d.path == nil {
		return
	}
	if archivePattern.MatchString(d.path.Text) {
		plan.Problem(d.path, "Leave out the ending.", "this version does not compress what it writes")
	} else if workbookPattern.MatchString(d.path.Text) {
		plan.Problem(d.path, `Write a .csv file, with "bom": true for Excel.`, "it does not write workbooks")
	}
	fixed, paths, ok := d.planTemplate(plan)
	if !ok {
		return
	}
	file, ok := place.Plan(plan, fixed)
	if !ok {
		return
	}
	if d.disk = file.Connect(d.stopping); paths != nil {
		d.planPaths(plan, file, paths)
		d.planSharing(plan)
		return
	}
	var info fs.FileInfo
	if file.IsLocal() {
		info, _ = os.Stat(file.Path) // What is wrong with it is reported at the start.
	}
	switch {
	case slices.Contains([]string{"-", "/dev/stdout", "/dev/fd/1"}, d.path.Text):
		d.isStream, plan.Prints, plan.Caveat = true, true, "may print a line again after a crash of the host"
	case info != nil && info.IsDir() || file.Path == "/" || strings.HasSuffix(d.path.Text, "/"):
		plan.Problem(d.path, "Name a file inside it.", "%s is a folder", d.path)
	case info != nil && !info.Mode().IsRegular() || descriptorPattern.MatchString(file.String()):
		d.isStream, d.file, plan.Caveat = true, file, "may write a line again after a crash of the host"
	default:
		d.planFile(plan, file)
	}
	if d.isStream && d.sink.HasLedger() {
		plan.Problem(d.path, "Name a file.", `Parquet, "key" and "rotate" need a file, and %s is a stream`, d.path)
	}
	d.planSharing(plan)
}

// planSharing lets each host of a cluster write its own stream. A file has one writer at a time.
func (d *definition) planSharing(plan *component.Plan) {
	switch plan.Spreads = d.isStream; {
	case !plan.Clustered || plan.Writes == nil:
	case d.sink.HasLedger():
		plan.Problem(d.path, "Append to one plain file, or write to Kafka and make the files in a topology of its own.",
			`it cannot run in a cluster, because Parquet, "key", "rotate" and paths with times or fields keep records on one host's disk`)
	default:
		plan.Caveat = "may append a checkpoint's lines again if a host is frozen while it writes them"
		if d.file.IsLocal() && mount.MayBeUnshared(plan, d.file.Path) {
			plan.Warn(d.path, "Otherwise use an hdfs:// path.", "any host of the cluster may come to write %s, so all must mount one disk there", d.path)
		}
	}
}

func (d *definition) planFile(plan *component.Plan, file place.Place) {
	d.file, d.sink.Disk, d.sink.Prefix, d.sink.Path = file, d.disk, file.Prefix(), file.Path
	written := *d.path // So that two spellings of one file compare equal.
	written.Text, plan.Writes, plan.Accumulates = file.String(), &written, !d.sink.Keyed
	if d.rotate != nil {
		written.Text = d.sink.Rotation.Name(written.Text, time.Now().Truncate(24*time.Hour).Unix(), 1)
	} else if file.IsLocal() {
		d.sink.Path = place.WithoutLinks(file.Path) // A link must stay one when the file is replaced.
	}
}

// planPaths is planFile for a template, whose files are in the given folder.
func (d *definition) planPaths(plan *component.Plan, folder place.Place, paths *pathTemplate) {
	switch {
	case d.sink.Keyed:
		plan.Problem(d.keyGiven, "Write the keyed rows to one file.", `"key" needs a path without times or fields, since a key's row could move between files`)
	case d.format.Kind == encode.Parquet && d.rotate == nil:
		plan.Problem(d.path, `Add "rotate", such as {"size": "500MB", "every": "10m"}.`, `Parquet in a path with times or fields needs "rotate", to say when each file is finished`)
	case folder.IsLocal() && folder.Path == plan.Dir && paths.isBare() && len(paths.Fields) > 0:
		plan.Problem(d.path, "Put a folder in front, or an extension at the end.", "a field's value could name any file beside the topology")
	}
	d.sink.Rotation.Bare = paths.isBare()
	d.paths, paths.folder, paths.plan, paths.rotation = paths, folder, plan, d.sink.Rotation
	// Files are mostly waited for, so several are written at once.
	const lanes = 8
	for range lanes {
		if folder.IsLocal() {
			d.sink.Lanes = append(d.sink.Lanes, filesystem.Below(folder.Path))
		} else {
			d.sink.Lanes = append(d.sink.Lanes, folder.Connect(d.stopping))
		}
	}
	// Its own path only names the hidden file with which it tries the folder.
	d.sink.Disk, d.sink.Prefix, d.sink.Path = d.disk, folder.Prefix(), filepath.Join(folder.Path, string(appendEscaped(nil, []byte(plan.Name))))
	written := *d.path
	written.Text, plan.Writes, plan.Accumulates = folder.Prefix()+paths.example(), &written, true
}

func (d *definition) stopping() bool {
	w := d.first.Load()
	return w != nil && w.task.Stopping()
}

func (d *definition) Close() error {
	if d.disk != nil {
		d.disk.Close()
	}
	for _, lane := range d.sink.Lanes {
		lane.Close()
	}
	return d.sink.Close()
}

func (d *definition) Attach(folder string, log *slog.Logger, now func() time.Time) {
	d.sink.Folder, d.sink.Log, d.sink.Now = folder, log, now
}

func (d *definition) Mark(ctx context.Context, data []byte) ([]byte, error) {
	if d.sink.HasLedger() {
		return d.sink.Mark()
	}
	return d.appender.Mark(ctx, data)
}

// Deliver goes by the mark, which may be from before an edit.
func (d *definition) Deliver(ctx context.Context, mark, data []byte) error {
	if sink.IsMark(mark) {
		return d.sink.Deliver(mark, data)
	}
	return d.appender.Deliver(ctx, mark, data)
}

func (d *definition) Publish(ctx context.Context, ending bool) (again time.Time, err error) {
	if again, err = d.sink.Publish(ctx, ending); err == nil && ending {
		err = d.sink.Close() // Before the state folder is let go.
	}
	return again, err
}

func (d *definition) Reset(context.Context) error {
	if err := d.sink.Reset(); err != nil || d.isStream || d.sink.HasLedger() {
		return err
	}
	if err := d.disk.Truncate(d.file.Path, 0); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// OpenBolt reports a wrong path before any input is taken.
func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	w := newWriter(d, task)
	if d.isStream {
		return w, w.openStream()
	} else if !d.first.CompareAndSwap(nil, w) {
		return w, nil
	}
	if d.sink.Once = task.Once(); !d.sink.Once && d.paths != nil && d.format.Kind == encode.Parquet && d.sink.Rotation.Every == 0 {
		task.Log().Warn(`a file that is never filled appears only when the run ends; give "rotate" an "every" to have it sooner`)
	}
	err := d.sink.Check()
	if err == nil && !d.sink.HasLedger() {
		_, err = d.claim()
	}
	return w, place.AtStart(err)
}

// suggestBOM speaks once a run, if a file would open wrongly in Excel and the topology has not chosen that.
func (d *definition) suggestBOM(log *slog.Logger, rows []byte) {
	if d.format.Kind != encode.CSV || d.bomGiven != nil || d.isStream || d.hinted.Load() {
		return
	}
	if !records.IsASCII(rows) && !d.hinted.Swap(true) {
		log.Info(`it writes text that is not ASCII, as UTF-8; for Excel to open the file as that, add "bom": true`)
	}
}
