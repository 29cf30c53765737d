package sink

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/parquet-go/parquet-go"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/host/tuple"
)

type row struct {
	Key  int64  `parquet:"key,optional"`
	Note string `parquet:"note,optional"`
}

var (
	csvFormat     = encode.Format{Kind: encode.CSV, Columns: []string{"key", "note"}, Separator: ','}
	parquetFormat = encode.Format{Kind: encode.Parquet, Columns: []string{"key", "note"}, Types: make([]encode.Type, 2)}
)

// A rig stands for the engine: it keeps a delivery until that has succeeded.
type rig struct {
	*testing.T
	*Sink
	disk       *faultyDisk
	state      *vfs.MemFS
	now        time.Time
	mark, data []byte
}

func newRig(t *testing.T, o Options) *rig {
	r := &rig{T: t, disk: &faultyDisk{files: fstest.MapFS{}}, state: vfs.NewCrashableMem(), now: time.Date(2024, 1, 1, 9, 59, 0, 0, time.UTC)}
	o.Disk, o.Path, o.Folder, o.Log, o.Now = r.disk, "/out.x", "/state", slog.New(slog.DiscardHandler), func() time.Time { return r.now }
	r.Sink, ledgerDisk = &Sink{Options: o}, r.state
	t.Cleanup(func() { ledgerDisk = vfs.Default })
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

// cutPower starts again with only what was synced.
func (r *rig) cutPower() {
	r.state = r.state.CrashClone(vfs.CrashCloneCfg{})
	r.must(r.Close())
	r.Sink, ledgerDisk = &Sink{Options: r.Options}, r.state
}

func (r *rig) post(rows ...row) {
	var err error
	r.data = nil
	for _, each := range rows {
		values := []tuple.Value{tuple.AppendInt(nil, each.Key), tuple.AppendText(nil, each.Note)}
		switch {
		case r.Keyed:
			r.data = AppendKeyed(r.data, sortKey(values[0]), values)
		case r.IsText():
			r.data, err = encode.NewEncoder(r.Format).AppendRow(r.data, values)
			r.must(err)
		default:
			r.data = AppendRow(r.data, values)
		}
	}
	r.mark, err = r.Mark()
	r.must(err)
}

func (r *rig) advance(ending bool) (again time.Time, err error) {
	if r.mark != nil {
		// The second time is for a crash before the engine has noted the first.
		if err := errors.Join(r.Deliver(r.mark, r.data), r.Deliver(r.mark, r.data)); err != nil {
			return again, err
		}
		r.mark = nil
	}
	return r.Publish(r.Context(), ending)
}

func (r *rig) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.disk.files)), func(name string) bool { return name[0] == '.' })
}

func (r *rig) rowsIn(names ...string) (rows []row) {
	r.Helper()
	for _, name := range names {
		content := r.disk.files[name].Data
		if r.Format.Kind == encode.Parquet {
			more, err := parquet.Read[row](bytes.NewReader(content), int64(len(content)))
			r.must(err)
			rows = append(rows, more...)
			continue
		}
		records, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
		if r.must(err); !slices.Equal(records[0], r.Format.Columns) || int64(len(content)) > r.Rotation.most() {
			r.Fatalf("%s is too large or has no header: %q", name, content)
		}
		for _, record := range records[1:] {
			each := row{Note: record[1]}
			_, err := fmt.Sscan(record[0], &each.Key)
			r.must(err)
			rows = append(rows, each)
		}
	}
	return rows
}

// takeFinished moves away what a user may, and reads what must be whole.
func (r *rig) takeFinished() (rows []row) {
	names := r.names()
	if r.IsText() && len(names) > 0 {
		names = names[:len(names)-1]
	}
	if rows = r.rowsIn(names...); r.Keyed {
		return nil
	}
	for _, name := range names {
		delete(r.disk.files, name)
	}
	return rows
}

func TestEveryRowIsWrittenOnceWhereverAFaultFalls(t *testing.T) {
	deliveries := [][]row{{{3, "a\n\"b"}, {1, "c"}, {2, "d\n\n"}, {3, "e"}}, {{10, "f"}}, {{1, "g"}, {-4, "h,"}}}
	for name, o := range map[string]Options{
		"rotating CSV":     {Format: csvFormat, Rotation: Rotation{Size: 25, Every: time.Hour}},
		"rotating Parquet": {Format: parquetFormat, Rotation: Rotation{Size: 20, Every: time.Hour}},
		"Parquet":          {Format: parquetFormat},
		"keyed CSV":        {Format: csvFormat, Keyed: true},
	} {
		want := slices.Concat(deliveries...)
		if o.Keyed {
			want = []row{{-4, "h,"}, {1, "g"}, {2, "d\n\n"}, {3, "e"}, {10, "f"}}
		}
		for _, fault := range []string{"a power cut", "an outage"} {
			t.Run(name+" after "+fault, func(t *testing.T) {
				for moment, failed := 1, true; failed; moment++ {
					r := newRig(t, o)
					var got []row
					r.disk.failsAt, failed = moment, false
					for i, rows := range deliveries {
						r.post(rows...)
						_, err := r.advance(i == len(deliveries)-1)
						if errors.Is(err, errFault) {
							if r.disk.down, failed = false, true; fault == "a power cut" {
								r.cutPower()
								got = r.takeFinished()
							}
							_, err = r.advance(i == len(deliveries)-1)
						}
						r.must(err)
						r.now = r.now.Add(40 * time.Second)
					}
					if got = append(got, r.rowsIn(r.names()...)...); !slices.Equal(got, want) || len(r.names()) != len(r.disk.files) {
						t.Fatalf("at moment %d: got %+v in %q", moment, got, slices.Collect(maps.Keys(r.disk.files)))
					}
					r.must(r.Close())
				}
			})
		}
	}
}

func TestStartingOverAfterACrashLeavesOnlyOthersFiles(t *testing.T) {
	for _, format := range []encode.Format{csvFormat, parquetFormat} {
		for moment, failed := 1, true; failed; moment++ {
			r := newRig(t, Options{Format: format, Rotation: Rotation{Size: 1}})
			r.disk.files["out-000002.x"], r.disk.failsAt = &fstest.MapFile{Data: []byte("mine")}, moment
			r.post(row{1, "a"}, row{2, "b"})
			_, err := r.advance(true)
			failed, r.disk.down, r.disk.failsAt = err != nil, false, 0
			r.cutPower()
			if r.must(r.Reset()); !slices.Equal(r.names(), []string{"out-000002.x"}) {
				t.Fatalf("%s at moment %d: %q are left", format.Kind, moment, r.names())
			}
		}
	}
}

func TestFilesAreNamedForTheirPeriodEvenIfTheClockGoesBack(t *testing.T) {
	for _, format := range []encode.Format{csvFormat, parquetFormat} {
		r := newRig(t, Options{Format: format, Rotation: Rotation{Every: time.Hour}})
		for i, step := range []time.Duration{0, 30 * time.Second, time.Minute, 3 * time.Hour, -5 * time.Hour} {
			r.now = r.now.Add(step)
			r.post(row{int64(i), "x"})
			_, err := r.advance(step < 0)
			r.must(err)
		}
		want := []string{"out-20240101T090000Z-000001.x", "out-20240101T100000Z-000001.x", "out-20240101T130000Z-000001.x"}
		if !slices.Equal(r.names(), want) || len(r.rowsIn(want[0])) != 2 || len(r.rowsIn(want[2])) != 2 {
			t.Errorf("%s: got %q", format.Kind, r.names())
		}
		r.must(r.Close())
	}
}

func TestARewriteWaitsForRefreshAndIsLeftOutIfNothingChanged(t *testing.T) {
	r := newRig(t, Options{Format: parquetFormat, Keyed: true, Refresh: time.Minute})
	defer r.Close()
	began := r.now
	for _, step := range []struct {
		at         time.Duration
		post, want string
		again      time.Time
	}{{0, "a", "a", time.Time{}}, {time.Second, "b", "a", began.Add(time.Minute)}, {time.Minute, "", "b", time.Time{}}} {
		if r.now = began.Add(step.at); step.post != "" {
			r.post(row{1, step.post})
		}
		again, err := r.advance(false)
		if r.must(err); r.rowsIn("out.x")[0].Note != step.want || !again.Equal(step.again) {
			t.Fatalf("after %s: %v, and again at %s", step.at, r.rowsIn("out.x"), again)
		}
	}
	file := r.disk.files["out.x"]
	r.post(row{1, "b"})
	if _, err := r.advance(true); err != nil || r.disk.files["out.x"] != file {
		t.Errorf("the same row made it replace the file: %v", err)
	}
}

func TestKeyedRowsOutlastAChangeOfColumnsAndFormat(t *testing.T) {
	r := newRig(t, Options{Format: csvFormat, Keyed: true})
	r.post(row{1, "a"})
	_, err := r.advance(true)
	r.must(err)
	r.Format = encode.Format{Kind: encode.JSONL, Columns: []string{"new", "key"}}
	r.cutPower()
	defer r.Close()
	if _, err := r.advance(true); err != nil || string(r.disk.files["out.x"].Data) != `{"new":null,"key":1}`+"\n" || len(r.names()) != 1 {
		t.Errorf("got %q, %v", r.disk.files["out.x"].Data, err)
	}
}

func TestRowsThatACrashLeftAreNotWrittenUnderOtherColumns(t *testing.T) {
	r := newRig(t, Options{Format: parquetFormat})
	r.post(row{1, "a"})
	r.must(r.Deliver(r.mark, r.data))
	r.Format = csvFormat
	r.cutPower()
	defer r.Close()
	if err := r.Check(); err == nil || !strings.Contains(err.Error(), `unwritten, as Parquet of ["key" "note"]`) {
		t.Errorf("got %v", err)
	}
}

func TestAFullStateDiskIsAnErrorAndLosesNothing(t *testing.T) {
	for writes, failed := int64(0), true; failed; writes++ {
		r := newRig(t, Options{Format: parquetFormat})
		r.post(row{1, "a"})
		r.must(r.Close())
		var done atomic.Int64
		ledgerDisk = errorfs.Wrap(r.state, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if (op.Kind == errorfs.OpFileWrite || op.Kind == errorfs.OpCreate) && done.Add(1) > writes {
				return syscall.ENOSPC
			}
			return nil
		}))
		_, err := r.advance(true)
		if failed = err != nil; failed && !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("after %d writes: %v", writes, err)
		}
		ledgerDisk = r.state.CrashClone(vfs.CrashCloneCfg{})
		_ = r.Close() // It repeats the error.
		_, err = r.advance(true)
		if r.must(errors.Join(err, r.Close())); !slices.Equal(r.rowsIn("out.x"), []row{{1, "a"}}) {
			t.Fatalf("after %d writes: got %v", writes, r.rowsIn("out.x"))
		}
	}
}
