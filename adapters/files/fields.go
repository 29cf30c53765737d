package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/hdfs"
	"github.com/topohost/topohost/adapters/internal/records"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/outage"
	"github.com/topohost/topohost/host/unstable/retry"
)

const (
	mostSampled    = 32
	rememberedName = "fields"
	nameFieldsHint = `Name the columns with "fields": ["…"] in its "with".`
)

// Remembered fields are those that a run took from files. Later runs keep them, whatever files are there by then.
type remembered struct {
	From   string   `msgpack:"from"`
	Fields []string `msgpack:"fields"`
}

// fieldsFrom describes all that decides which fields are found.
func (d *definition) fieldsFrom() string {
	return fmt.Sprintf("%s %s %s %q %t", d.keyOf(d.source.Path), d.holds, d.encoding.name, d.dialect.Separator, d.dialect.Headless)
}

func (d *definition) inferFields(ctx context.Context) {
	// A faulty option may be why no file can be read, and must not go unreported while one is waited for.
	faulty := slices.ContainsFunc(d.plan.Problems(), func(p option.Problem) bool { return !p.Warning })
	if d.planned.root == "" || d.encoding.name == "" {
		return
	}
	var before remembered
	if stored, err := os.ReadFile(filepath.Join(d.plan.Start.Folder, rememberedName)); err == nil && d.plan.Start.Folder != "" {
		_ = msgpack.Unmarshal(stored, &before) // The files can tell again.
	}
	fields, hint := before.Fields, `Those are the columns that its first run found; --fresh looks again. `
	var found survey
	fresh, moved := d.plan.Start.Fresh, before.From != d.fieldsFrom()
	if fresh || moved {
		if found = d.awaitFiles(ctx, !faulty && moved); moved && found.samples == nil && found.fault != nil {
			fields = nil
		}
		if now := records.Infer(found.samples); now != nil && (fresh || len(now) != len(fields) || !records.HasAll(fields, now)) {
			fields, hint = now, "Those are the columns of the files that are there. "
		}
	}
	switch {
	case len(fields) > records.MaxColumns:
		d.plan.Problem(d.path, nameFieldsHint, "its files have more than %d columns", records.MaxColumns)
	case fields != nil:
		// Fields that only stand in, while another path has no files, are not kept for that path.
		fields, d.learnt = d.respell(fields), found.samples != nil || !moved
		d.plan.Respells = func() bool { return !slices.Equal(fields, d.respell(fields)) }
		d.dialect.Fields, d.dialect.Inferred, d.plan.FieldsHint = fields, true, hint+nameFieldsHint
		if d.plan.Clustered {
			d.plan.Warn(d.path, nameFieldsHint, "each host of the cluster takes the columns from the files that are there when it first starts, so they may come to differ")
		}
		if d.hasCells() && records.LooksLikeData(fields) {
			d.plan.Warn(d.path, `If the files have none, set "header": false. Otherwise name the columns with "fields".`, "the header looks like a record: %.40q", fields)
		}
	case found.fault != nil:
		d.plan.Problem(d.path, "", "no file says what its columns are: %v", found.fault)
	default:
		d.plan.Warn(d.path, nameFieldsHint, "%s, so its fields are not known and its bolts cannot be checked", found.lack)
	}
}

func (d *definition) respell(fields []string) []string {
	included := option.Texts(d.include)
	return records.Respell(fields, slices.DeleteFunc(slices.Sorted(maps.Keys(d.plan.Named)), func(name string) bool { return slices.Contains(included, name) }))
}

// A survey is what some of the files say about their columns.
type survey struct {
	samples   []records.Sample
	fault     error  // Of the first that is no good.
	lack      string // What to say if there is neither.
	unsettled bool
}

// awaitFiles surveys until a file gives its columns, or there is no more reason or time to wait.
func (d *definition) awaitFiles(ctx context.Context, mayWait bool) survey {
	disk := d.source.Connect(func() bool { return ctx.Err() != nil })
	defer disk.Close()
	var said string
	for began, start := time.Now(), d.plan.Start; ; {
		looked := time.Now()
		found := d.survey(disk)
		waits := start.Waits != nil && start.Waits() && !errors.Is(found.fault, hdfs.ErrUnreachable)
		if found.samples != nil || !mayWait || !waits && (!found.unsettled || time.Since(began) > mostSettles*d.settle) {
			return found
		}
		reason := found.lack
		if found.fault != nil {
			reason = found.fault.Error()
		}
		if waits && reason != said && !found.unsettled {
			start.Log.Warn(fmt.Sprintf(`%s; waiting for a file to take the columns from. With "fields", %q would start at once`, reason, d.plan.Name))
			said = reason
		}
		const shortest = 100 * time.Millisecond
		if retry.Sleep(ctx, max(shortest, glanceCost*time.Since(looked))) != nil {
			return found
		}
	}
}

// survey looks at files from the first to the last, or at archived ones if there are no others.
func (d *definition) survey(disk filesystem.FS) (found survey) {
	selection, _ := d.newPattern(func(path string) bool { _, err := disk.Stat(path); return err == nil }) // Any fault has been reported.
	selection.excluded = d.planned.excluded
	listed := selection.list(disk)
	if found.lack = d.nameOf(d.source.Path) + " matches only empty files"; listed.paths == nil {
		found.lack = d.nameOf(d.source.Path) + " matches no files" + selection.nearMiss(disk)
		if d.archiveFolder != "" && listed.err == nil {
			listed = pattern{prefix: selection.prefix, root: d.archiveFolder, glob: selection.glob}.list(disk)
		}
	}
	found.fault = listed.err
	paths, buffer := listed.paths, make([]byte, readBytes)
	for i, step := 0, len(paths)/mostSampled+1; i < len(paths) && !outage.Is(found.fault); i++ {
		if i%step != 0 && found.samples != nil {
			continue
		}
		f := &file{path: paths[i]}
		stamp, err := disk.Stamp(f.path)
		if f.note(stamp, time.Now()); stamp.Size == 0 && err == nil {
			continue
		}
		settled := time.Since(f.quietSince) >= d.settle
		var columns []string
		if err == nil {
			columns, err = d.columnsOf(disk, f, buffer, settled)
		}
		if len(columns) > records.MaxColumns {
			columns, err = nil, fmt.Errorf(`it has more than %d; name those that you want with "fields"`, records.MaxColumns)
		}
		if columns != nil {
			found.samples = append(found.samples, records.Sample{Columns: columns, Size: stamp.Size})
		} else if found.unsettled = found.unsettled || !settled && stamp.Size > 0; err != nil && !errors.Is(err, os.ErrNotExist) {
			found.fault = cmp.Or(found.fault, fmt.Errorf("%s: %w", d.nameOf(f.path), err))
		}
	}
	return found
}

// columnsOf returns nil for a file that has none yet.
func (d *definition) columnsOf(disk filesystem.FS, f *file, buffer []byte, settled bool) ([]string, error) {
	if d.holds == parquetFormat {
		r, _, err := openFooter(disk, f)
		if err != nil {
			return nil, err
		}
		defer r.close()
		return r.parquet.Columns(), nil
	}
	r, err := openReader(disk, f, d.encoding, buffer, time.Time{})
	if err != nil {
		return nil, err
	}
	defer r.close()
	if cause := d.whyNotText(r); cause != "" {
		return nil, errors.New(cause)
	}
	start := d.readStart(r)
	if err := d.checkStart(start); err != nil {
		return nil, err
	}
	if d.holds == jsonlFormat {
		if keys := records.Keys(start.lines); keys != nil || start.isBlank() {
			return keys, nil
		}
		return nil, errors.New("none of its first lines is a JSON object with keys")
	}
	header, err := d.findHeader(start)
	if err != nil && !errors.Is(err, errUnfinished) {
		return nil, err
	}
	// What has been written so far may be a title, or half a header.
	if header == nil || !settled && int64(start.whole) < header.Lines+int64(max(0, 3-len(header.Names))) {
		return nil, nil
	}
	return header.Names, nil
}

func (s *spout) rememberFields() error {
	if !s.learnt || s.task.Index() > 0 {
		return nil
	}
	folder, err := s.task.Folder()
	if err != nil {
		return err
	}
	encoded, err := msgpack.Marshal(remembered{s.fieldsFrom(), s.dialect.Fields})
	if err != nil {
		return err
	}
	return filesystem.Save(filepath.Join(folder, rememberedName), encoded)
}
