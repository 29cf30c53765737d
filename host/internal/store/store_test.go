package store

import (
	"bytes"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/unstable/cell"
)

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A machine does random work on a store, and the same on plain maps.
type machine struct {
	fs     *vfs.MemFS
	store  *Store
	writer *Writer
	tables map[string]*Table // Two writers of one table, by the column that each writes.

	pending          Changes
	declined         bool
	model, committed map[string]string // "s" and a state key, or "t", a row, "/" and a column.
}

// Keys share long prefixes and differ in length and in zero bytes, which is hard on the sort.
var anyKey = rapid.Custom(func(t *rapid.T) string {
	return strings.Repeat("k", rapid.IntRange(1, 2).Draw(t, "stem")*7-1) + rapid.StringOfN(rapid.SampledFrom([]rune("\x00a")), 0, 3, -1).Draw(t, "end")
})

// A large value makes its commit go by ingestion.
var anyText = rapid.OneOf(rapid.StringN(0, 5, -1), rapid.StringN(0, 300, -1), rapid.Map(rapid.IntRange(0, 30), func(n int) string {
	return strings.Repeat("x", n/30*ingestBytes+1)
}))

func (m *machine) open(t *rapid.T) {
	var err error
	m.store, err = Open("db", Options{FS: m.fs, Log: slog.Default()})
	check(t, err)
	m.writer, err = m.store.NewWriter("bolt", 400)
	check(t, err)
	for _, own := range []string{"a", "z"} {
		m.tables[own], err = m.writer.Table("table", []string{own})
		check(t, err)
	}
	m.pending, m.declined, m.model = Changes{}, false, maps.Clone(m.committed)
}

func (m *machine) Step(t *rapid.T) {
	state, before := m.writer.State(), maps.Clone(m.model)
	state.Begin()
	for key, value := range rapid.MapOfN(anyKey, anyText, 1, 4).Draw(t, "changes") {
		check(t, state.Set([]byte(key), []byte(value)))
		m.model["s"+key] = value
	}
	if rapid.Bool().Draw(t, "fails") {
		state.Undo()
		m.model = before
	}
}

func (m *machine) Get(t *rapid.T) {
	key := anyKey.Draw(t, "key")
	value, err := m.writer.State().Get([]byte(key))
	if check(t, err); string(value) != m.model["s"+key] {
		t.Fatalf("%q holds %.20q, want %.20q", key, value, m.model["s"+key])
	}
}

func (m *machine) Put(t *rapid.T) {
	row, column, value := anyKey.Draw(t, "row"), rapid.SampledFrom([]string{"a", "z"}).Draw(t, "column"), anyText.Draw(t, "value")
	m.tables[column].Put([]byte(row), [][]byte{append([]byte{}, value...)})
	m.model["t"+row+"/"+column] = value
}

func (m *machine) Barrier(t *rapid.T) {
	m.pending.Add(m.writer.Cut(!m.declined))
	if m.declined = rapid.IntRange(0, 3).Draw(t, "outcome") == 0; !m.declined {
		check(t, m.store.Commit(&m.pending))
		m.committed = maps.Clone(m.model)
	}
}

func (m *machine) LosePower(t *rapid.T) {
	m.fs = m.fs.CrashClone(vfs.CrashCloneCfg{})
	m.writer.Close()
	check(t, m.store.Close())
	m.open(t)
}

func (m *machine) Check(t *rapid.T) {
	got, want := map[string]string{}, maps.Clone(m.committed)
	maps.DeleteFunc(want, func(key, _ string) bool { return key[0] != 't' })
	check(t, m.store.Scan("table", nil, func(row []byte, cells []cell.Cell) (bool, error) {
		for _, cell := range cells {
			got["t"+string(row)+"/"+cell.Column] = string(cell.Value)
		}
		return true, nil
	}))
	if !maps.Equal(got, want) {
		t.Fatalf("the table has %.20q, want %.20q", got, want)
	}
}

func TestStateAndRowsAreThoseOfTheLastCommit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{fs: vfs.NewCrashableMem(), tables: map[string]*Table{}, committed: map[string]string{}}
		m.open(t)
		defer func() { m.writer.Close(); check(t, m.store.Close()) }()
		t.Repeat(rapid.StateMachineActions(m))
	})
}

func TestCommitsAreSortedByKeyAndThenByAge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var g group
		for _, keys := range rapid.SliceOfN(rapid.SliceOfN(rapid.OneOf(anyKey, rapid.String()), 40, 300), 1, 3).Draw(t, "keys") {
			g = append(g, segment{entries: newSegmentMap()})
			for _, key := range keys {
				g[len(g)-1].entries.Add([]byte(key), nil)
			}
		}
		order := g.sorted()
		for i := 1; i < len(order); i++ {
			if c := bytes.Compare(g.key(order[i-1]), g.key(order[i])); c > 0 || c == 0 && order[i-1].segment >= order[i].segment {
				t.Fatalf("%q comes before %q", g.key(order[i-1]), g.key(order[i]))
			}
		}
	})
}

func TestStateBeyondTheCacheLeavesMemory(t *testing.T) {
	const cacheBytes, rounds, keysPerRound = 64 << 10, 50, 500
	store, err := Open("db", Options{FS: vfs.NewMem(), Log: slog.Default()})
	check(t, err)
	defer store.Close()
	writer, err := store.NewWriter("bolt", cacheBytes)
	check(t, err)
	defer writer.Close()
	state := writer.State()
	for n := range 2 * rounds * keysPerRound {
		key := []byte{byte(n % keysPerRound >> 8), byte(n % keysPerRound), byte(n / keysPerRound % rounds)}
		value, err := state.Get(key)
		if check(t, err); len(value) != n/(rounds*keysPerRound) {
			t.Fatalf("key %x holds %q", key, value)
		}
		check(t, state.Set(key, slices.Concat(value, []byte("x"))))
		if n%keysPerRound == 0 {
			changes := writer.Cut(true)
			check(t, store.Commit(&changes))
		}
		if size := state.young.Size() + state.old.Size(); size > 2*cacheBytes {
			t.Fatalf("the cache has grown to %d bytes", size)
		}
	}
}

func TestAStoreOfAnotherFormatIsRefused(t *testing.T) {
	options := Options{FS: vfs.NewMem(), Log: slog.Default()}
	store, err := Open("db", options)
	check(t, err)
	check(t, store.db.Set([]byte{spaceFormat}, []byte("99"), pebble.Sync))
	check(t, store.Close())
	if _, err = Open("db", options); err == nil || !strings.Contains(err.Error(), "has format 99") {
		t.Errorf("got %v", err)
	}
}
