package sink

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/topohost/topohost/adapters/internal/filesystem"
)

func newNamedRig(t *testing.T, o Options) *rig {
	r := newRig(t, o)
	r.Lanes = []filesystem.FS{r.disk}
	return r
}

// postNamed sends each row to the folder that its note names.
func (r *rig) postNamed(rows ...row) {
	var named []byte
	for _, each := range rows {
		r.post(each)
		named = AppendNamed(named, []byte(each.Note+"/out.x"), r.data)
	}
	r.data = named
}

func TestEveryRowReachesItsOwnFileOnceWhereverAFaultFalls(t *testing.T) {
	deliveries := [][]row{{{1, "a"}, {2, "ab"}, {3, "a"}, {4, "a"}}, {{5, "c"}}, {{6, "ab"}, {7, "a"}}}
	want := map[string][]row{"a": {{1, "a"}, {3, "a"}, {4, "a"}, {7, "a"}}, "ab": {{2, "ab"}, {6, "ab"}}, "c": {{5, "c"}}}
	for name, o := range map[string]Options{
		"CSV":              {Format: csvFormat},
		"rotating CSV":     {Format: csvFormat, Rotation: Rotation{Size: 18}},
		"rotating Parquet": {Format: parquetFormat, Rotation: Rotation{Size: 8, Every: time.Hour}},
	} {
		t.Run(name, func(t *testing.T) {
			for moment, failed := 1, true; failed; moment++ {
				r := newNamedRig(t, o)
				r.disk.failsAt, failed = moment, false
				for i, rows := range deliveries {
					r.postNamed(rows...)
					_, err := r.advance(i == len(deliveries)-1)
					if errors.Is(err, errFault) {
						r.disk.down, failed = false, true
						r.cutPower()
						_, err = r.advance(i == len(deliveries)-1)
					}
					r.must(err)
					r.now = r.now.Add(40 * time.Second)
				}
				got := map[string][]row{}
				for _, file := range r.names() {
					folder, _, _ := strings.Cut(file, "/")
					got[folder] = append(got[folder], r.rowsIn(file)...)
				}
				if !maps.EqualFunc(got, want, slices.Equal) {
					t.Fatalf("at moment %d: got %v in %q", moment, got, r.names())
				}
				if r.disk.failsAt = 0; r.Reset() != nil || len(r.names()) > 0 {
					t.Fatalf("at moment %d: starting over leaves %q", moment, r.names())
				}
			}
		})
	}
}

func TestWhatANamedFileHeldBeforeOutlastsAFaultAndAFreshStart(t *testing.T) {
	const theirs = "key,note\n0,theirs"
	for moment, failed := 1, true; failed; moment++ {
		for _, startsOver := range []bool{false, true} {
			r := newNamedRig(t, Options{Format: csvFormat})
			r.disk.files["a/out.x"], r.disk.failsAt = &fstest.MapFile{Data: []byte(theirs)}, moment
			r.postNamed(row{1, "a"})
			_, err := r.advance(true)
			failed, r.disk.down, r.disk.failsAt = err != nil, false, 0
			if r.cutPower(); !startsOver {
				_, err = r.advance(true)
				r.must(err)
			}
			r.must(r.Reset())
			if got, _ := r.disk.files.ReadFile("a/out.x"); !strings.HasPrefix(string(got), theirs) || !startsOver && string(got) != theirs+"\n1,a\n" {
				t.Fatalf("at moment %d: got %q", moment, got)
			}
		}
	}
}

func TestNamedRowsThatACrashLeftAreNotStrandedByAnEdit(t *testing.T) {
	r := newNamedRig(t, Options{Format: parquetFormat, Rotation: Rotation{Size: 100}})
	r.postNamed(row{1, "a"})
	r.must(r.Deliver(r.mark, r.data))
	r.Lanes = nil
	r.cutPower()
	defer r.Close()
	if err := r.Check(); err == nil || !strings.Contains(err.Error(), "in files that a template names. Undo the edit") {
		t.Errorf("got %v", err)
	}
}
