package store

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const checkpoints, keysPerCheckpoint = 8, 10_000

func numbered(n int) []byte { return fmt.Appendf(nil, "%d", n*7919%1_000_003) }

// resumed returns a new task's writer, for a store that has a file of state and one of rows from each of several checkpoints.
func resumed(t *testing.T) (*Store, *Writer) {
	store, err := Open("db", Options{FS: vfs.NewMem(), Log: slog.Default()})
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	earlier, err := store.NewWriter("bolt", 64<<20)
	check(t, err)
	table, err := earlier.Table("table", []string{"a"})
	check(t, err)
	for n := range checkpoints * keysPerCheckpoint {
		check(t, earlier.State().Set(numbered(n), numbered(n)))
		if n%100 == 0 {
			table.Put(numbered(n), [][]byte{{1}})
		}
		if (n+1)%keysPerCheckpoint == 0 {
			check(t, store.Commit(new(earlier.Cut(true))))
			check(t, store.db.Flush())
		}
	}
	writer, err := store.NewWriter("bolt", 1<<20)
	check(t, err)
	t.Cleanup(writer.Close)
	return store, writer
}

func expectStored(t *testing.T, state *State, from, to, step int) {
	for n := from; n < to; n += step {
		value, err := state.Get(numbered(n))
		if check(t, err); (value != nil) != (n < checkpoints*keysPerCheckpoint) || value != nil && string(value) != string(numbered(n)) {
			t.Fatalf("key %d holds %q", n, value)
		}
	}
}

func TestNewKeysSoonNeedNoSearchAfterARestart(t *testing.T) {
	const stored, added = checkpoints * keysPerCheckpoint, 20_000
	store, writer := resumed(t)
	expectStored(t, writer.State(), stored, stored+added, 1)
	if searches := store.searches.Load(); searches > added/10 {
		t.Errorf("%d new keys took %d searches", added, searches)
	}
	expectStored(t, writer.State(), 0, stored, 1)
}

func TestStateThatIsSearchedIsMergedWithoutTheRows(t *testing.T) {
	store, writer := resumed(t)
	unmerged := func(space byte) int {
		levels, err := store.db.SSTables(pebble.WithKeyRangeFilter([]byte{space}, []byte{space + 1}))
		check(t, err)
		return len(levels[0])
	}
	commit := func() {
		check(t, writer.State().Set([]byte("other"), []byte{1}))
		check(t, store.Commit(new(writer.Cut(true))))
		store.merges.Wait()
	}
	expectStored(t, writer.State(), 0, 100, 1)
	if commit(); unmerged(spaceState) < checkpoints {
		t.Errorf("a few searches left %d files of state", unmerged(spaceState))
	}
	expectStored(t, writer.State(), 0, checkpoints*keysPerCheckpoint, 2)
	if commit(); unmerged(spaceState) > 0 || unmerged(spaceRows) < checkpoints {
		t.Errorf("many searches left %d files of state and %d of rows", unmerged(spaceState), unmerged(spaceRows))
	}
	expectStored(t, writer.State(), 1, checkpoints*keysPerCheckpoint, 50)
}
