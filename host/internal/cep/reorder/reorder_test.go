package reorder

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/internal/bolttest"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/tuple"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(t *testing.T, b *Buffer, added Tuple) {
	builder := tuple.NewBuilder(1)
	builder.Value(added.Values)
	builder.End(tuple.Origin{Source: added.Source, Line: added.Line})
	batch := builder.Take()
	must(t, b.Add(added.At, added.Layout, &batch, 0))
}

func TestTuplesComeOutInOrderThroughRestartsAndLeaveNothing(t *testing.T) {
	sources := []*tuple.Source{nil, {Spout: "s", File: "a"}, {Spout: "s", File: "b"}}
	for seed := range uint64(30) {
		rng, state := rand.New(rand.NewPCG(seed, 0)), &bolttest.State{Entries: map[string][]byte{}}
		b, disorder := New(state), int64(1)<<rng.IntN(9)
		var waiting []Tuple
		takeUpTo := func(limit int64, most int) {
			slices.SortFunc(waiting, func(x, y Tuple) int {
				return cmp.Or(cmp.Compare(x.At, y.At), x.Layout-y.Layout, cmp.Compare(x.Line, y.Line))
			})
			for range most {
				got, ok, err := b.Take(limit)
				if must(t, err); ok != (len(waiting) > 0 && waiting[0].At <= limit) {
					t.Fatalf("seed %d: Take said %v with %d waiting", seed, ok, len(waiting))
				} else if !ok {
					return
				} else if want := waiting[0]; got.At != want.At || got.Layout != want.Layout || compare(&got, &want) != 0 || !slices.Equal(got.Values, want.Values) {
					t.Fatalf("seed %d: got line %d at %d, want %d at %d", seed, got.Line, got.At, want.Line, want.At)
				}
				waiting = waiting[1:]
			}
		}
		for line := range int64(1000) {
			input, text := rng.IntN(len(sources)), strings.Repeat("x", rng.IntN(3000))
			waiting = append(waiting, Tuple{line/4 + rng.Int64N(disorder) - 100, sources[input], line, input, tuple.AppendText(nil, text)})
			add(t, b, waiting[len(waiting)-1])
			switch rng.IntN(60) {
			case 0:
				takeUpTo(line/4-100-rng.Int64N(20), rng.IntN(100))
			case 1:
				var c value.Coder
				must(t, b.Spill())
				b.Transfer(&c)
				b, c.Reading = New(state), true
				b.Transfer(&c)
			}
		}
		if takeUpTo(math.MaxInt64-1, 2000); b.Len() != 0 || len(state.Entries) != 0 {
			t.Fatalf("seed %d: %d wait, in %d chunks", seed, b.Len(), len(state.Entries))
		}
	}
}

func TestAStalledWatermarkDoesNotMakeARunOfEachCheckpoint(t *testing.T) {
	b := New(&bolttest.State{Entries: map[string][]byte{}})
	for at := range int64(500) {
		add(t, b, Tuple{At: at, Values: tuple.AppendNull(nil)})
		add(t, b, Tuple{At: at + 2, Values: tuple.AppendNull(nil)})
		must(t, b.Spill())
	}
	if len(b.runs) > 3 {
		t.Errorf("there are %d runs", len(b.runs))
	}
}
