package window_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/internal/aggregate"
	"github.com/topohost/topohost/host/internal/gather"
)

// inOneSession sends records in a random order and batching, so that many sessions merge into one, and closes it.
func inOneSession(t *testing.T, b builtin, records []record, seed uint64) object {
	with := object{"session": "3s", "time": "at"}
	for name, value := range b.with {
		with[name] = value
	}
	k, random := start(t, b.create, with), rand.New(rand.NewPCG(seed, 0))
	records = slices.Clone(records)
	random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	for batch := range slices.Chunk(records, 1+random.IntN(200)) {
		k.process(batch)
	}
	k.watermark = math.MaxInt64
	k.fireAll()
	rows := k.take(0)
	if len(rows) != 1 || len(k.state) > 0 || len(k.letters) > 0 {
		t.Fatalf("%d sessions, %d keys left and %d dead letters", len(rows), len(k.state), len(k.letters))
	}
	delete(rows[0], "window")
	delete(rows[0], "window_end")
	return rows[0]
}

func TestLargeSessionsDoNotDependOnOrder(t *testing.T) {
	random, records := rand.New(rand.NewPCG(1, 2)), make([]record, 2500)
	for i := range records {
		records[i] = record{at: i, id: i, item: fmt.Sprint("item ", random.IntN(600)), amount: fmt.Sprintf("%.3f", 100*random.NormFloat64())}
	}
	if got := inOneSession(t, builtins["window"], records, 1); !reflect.DeepEqual(got, gathered(records)) {
		t.Errorf("gathered %v", got)
	}
	got, want := inOneSession(t, builtins["aggregate"], records, 1), aggregated(records)
	if again := inOneSession(t, builtins["aggregate"], records, 2); !reflect.DeepEqual(got, again) {
		t.Errorf("in one order %v, in another %v", got, again)
	}
	for _, name := range []string{"median", "p90"} {
		if miss := math.Abs(got[name].(float64)/want[name].(float64) - 1); miss > 1.0/256 || miss == 0 {
			t.Errorf("%s is %v, want %v rounded", name, got[name], want[name])
		}
		want[name] = got[name]
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTopFollowsLeadersThatFall(t *testing.T) {
	k := start(t, aggregate.New, object{"results": object{"latest": everyResult["latest"]}})
	var all []record
	for i := range 40 {
		all = append(all, record{item: fmt.Sprint(i), amount: fmt.Sprint(i)})
	}
	k.process(all)
	k.take(0)
	for i := 39; i >= 0; i-- {
		all = append(all, record{item: fmt.Sprint(i), amount: fmt.Sprint(-i)})
		k.process(all[len(all)-1:])
		if got, want := k.take(0)[0]["latest"], aggregated(all)["latest"]; !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestALargeWindowIsNotRewritten(t *testing.T) {
	records := make([]record, 10_000)
	for i := range records {
		records[i] = record{id: i, item: fmt.Sprint("item ", i)}
	}
	for _, k := range []*task{
		start(t, gather.New, object{"window": "1h", "time": "at"}),
		start(t, aggregate.New, object{"results": object{"d": everyResult["distinct"], "t": everyResult["frequent"]}}),
	} {
		k.process(records[1:])
		k.written = 0
		if k.process(records[:1]); k.written > 8<<10 {
			t.Errorf("one more tuple wrote %d bytes", k.written)
		}
	}
}

func TestTuplesBeyondAWindowsLimitAreDeadLetters(t *testing.T) {
	k, item := start(t, gather.New, object{"by": "key", "session": "3s", "time": "at"}), strings.Repeat("x", 13<<20)
	k.process([]record{{at: 0, item: item}, {at: 0, item: item}, {at: 0, item: item}, {at: 4, id: 1, item: item}, {at: 4, id: 2, item: item}})
	k.process([]record{{at: 2, id: 3}, {at: 2, id: 4, item: item}})
	if len(k.letters) != 2 || k.letters[0].Fields["id"].String() != "2" || k.letters[1].In.Value(0, 2).String() != "4" {
		t.Fatalf("%d dead letters, want one from the merge and one that came after", len(k.letters))
	}
	k.watermark = math.MaxInt64
	k.fireAll()
	if out := k.outputs[0].Take(); out.Value(0, 4).String() != "[0,0,0,3,1]" {
		t.Errorf("emitted the IDs %s", out.Value(0, 4))
	}
}

func TestATupleThatIsBadForOneResultChangesNone(t *testing.T) {
	k := start(t, aggregate.New, object{"results": everyResult})
	good := []record{{item: "fig", amount: "2"}}
	k.process(append(good, record{item: "plum", amount: "12,5"}))
	if got := k.take(0); len(k.letters) != 1 || !reflect.DeepEqual(got, []object{aggregated(good)}) {
		t.Errorf("got %v and %d dead letters", got, len(k.letters))
	}
}
