package engine

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
)

// deal sends (key, serial number) through a route in batches of any size, and returns the tasks that got each tuple.
func deal(t *rapid.T, grouping topology.Grouping, tasks int, keys []tuple.Value) (receivers [][]int) {
	r := &route{grouping: grouping, key: []int{0}}
	for range tasks {
		in := newInbox(newSignal())
		in.batchRows, in.queueRows = rapid.IntRange(1, 50).Draw(t, "batch"), len(keys)+1
		r.lanes = append(r.lanes, in.add(&lane{room: newSignal()}))
	}
	out := tuple.NewBuilder(2)
	for serial, key := range keys {
		out.Value(key)
		out.Int(int64(serial))
		if out.End(tuple.Origin{}); serial == len(keys)-1 || rapid.IntRange(0, 9).Draw(t, "cut") == 0 {
			if err := r.send(t.Context(), out.Take()); err != nil {
				t.Fatal(err)
			}
		}
	}
	receivers = make([][]int, len(keys))
	for task, l := range r.lanes {
		last := int64(-1)
		for it, ok := l.inbox.pop(false); ok; it, ok = l.inbox.pop(false) {
			for row := range it.batch.Len() {
				serial, _ := it.batch.Value(row, 1).Int()
				if serial <= last {
					t.Fatalf("task %d got tuple %d after %d", task, serial, last)
				}
				last, receivers[serial] = serial, append(receivers[serial], task)
			}
		}
	}
	return receivers
}

// spellings are the encodings that different senders give to one key.
var spellings = [][]tuple.Value{
	{{0x01}, {0xcc, 0x01}, {0xd1, 0x00, 0x01}},
	{tuple.AppendFloat(nil, 1), {0xca, 0x3f, 0x80, 0, 0}},
	{{0xa1, '1'}, {0xd9, 1, '1'}},
	{{0x82, 0xa1, 'a', 1, 0xa1, 'b', 2}, {0xdf, 0, 0, 0, 2, 0xa1, 'b', 2, 0xa1, 'a', 1}},
	{{0x91, 0xc0}, {0xdd, 0, 0, 0, 1, 0xc0}},
}

func TestGroupingsAgreeWithTheirModels(t *testing.T) {
	groupings := []topology.Grouping{
		topology.Shuffle, "local-or-shuffle", "none", topology.Fields, topology.PartialKey, topology.All, topology.Global,
	}
	rapid.Check(t, func(t *rapid.T) {
		grouping, tasks := rapid.SampledFrom(groupings).Draw(t, "grouping"), rapid.IntRange(1, 9).Draw(t, "tasks")
		meanings := rapid.SliceOfN(rapid.IntRange(0, len(spellings)-1), 1, 200).Draw(t, "keys")
		var keys []tuple.Value
		for _, meaning := range meanings {
			keys = append(keys, rapid.SampledFrom(spellings[meaning]).Draw(t, "spelling"))
		}
		load, tasksOf := make([]int, tasks), make([][]int, len(spellings))
		for i, got := range deal(t, grouping, tasks, keys) {
			if copies := map[bool]int{true: tasks, false: 1}[grouping == topology.All]; len(got) != copies {
				t.Fatalf("tuple %d went to %v", i, got)
			}
			if load[got[0]]++; !slices.Contains(tasksOf[meanings[i]], got[0]) {
				tasksOf[meanings[i]] = append(tasksOf[meanings[i]], got[0])
			}
		}
		widest := len(slices.MaxFunc(tasksOf, func(a, b []int) int { return len(a) - len(b) }))
		holds := map[topology.Grouping]bool{
			topology.Fields: widest == 1, topology.PartialKey: widest <= 2, topology.Global: load[0] == len(keys), topology.All: true,
		}
		if held, special := holds[grouping]; special && !held {
			t.Fatalf("the keys went to %v", tasksOf)
		} else if !special && slices.Max(load)-slices.Min(load) > min(50, (len(keys)+tasks-1)/tasks) {
			t.Fatalf("the shares are uneven: %v", load)
		}
	})
}

func TestBatchGlobalGivesEachBatchWholeToTheNextTask(t *testing.T) {
	const tasks, size = 3, 10
	r := &route{grouping: topology.BatchGlobal}
	for range tasks {
		in := newInbox(newSignal())
		in.batchRows, in.queueRows = size/3, 100*size
		r.lanes = append(r.lanes, in.add(&lane{room: newSignal()}))
	}
	out := tuple.NewBuilder(1)
	for batch := range int64(2 * tasks) {
		for range size {
			out.Int(batch)
			out.End(tuple.Origin{})
		}
		if err := r.send(t.Context(), out.Take()); err != nil {
			t.Fatal(err)
		}
	}
	for task, l := range r.lanes {
		got := map[int64]int{}
		for it, ok := l.inbox.pop(false); ok; it, ok = l.inbox.pop(false) {
			for row := range it.batch.Len() {
				batch, _ := it.batch.Value(row, 0).Int()
				got[batch]++
			}
		}
		if !slices.Equal(slices.Collect(maps.Values(got)), []int{size, size}) {
			t.Errorf("task %d got these numbers of tuples, by batch: %v", task, got)
		}
	}
}
