package tuple_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
)

func anyOrigin() *rapid.Generator[tuple.Origin] {
	sources, trees := []*tuple.Source{nil, {File: "a"}, {File: "b"}}, []*acker.Tree{nil, nil, new(acker.Tree)}
	return rapid.Custom(func(t *rapid.T) tuple.Origin {
		return tuple.Origin{
			Source: rapid.SampledFrom(sources).Draw(t, "source"), Tree: rapid.SampledFrom(trees).Draw(t, "tree"),
			Line: rapid.OneOf(rapid.Int64Range(0, 9), rapid.Int64Range(1<<31-2, 1<<31+9), rapid.Int64()).Draw(t, "line"),
		}
	})
}

func TestTakenBatchesOutlastTheBuildersReuse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wanted := rapid.SliceOfN(rapid.SliceOfN(anyOrigin(), 1, 8), 1, 4).Draw(t, "batches")
		builder := tuple.NewBuilder(1)
		var batches []tuple.Batch
		for number, origins := range wanted {
			for row, origin := range origins {
				if rapid.Bool().Draw(t, "undone") {
					builder.Null()
					builder.End(anyOrigin().Draw(t, "undone origin"))
					builder.Truncate(row)
				}
				builder.Int(int64(10*number + row))
				builder.End(origin)
			}
			batches = append(batches, builder.Take())
		}
		joined, at := tuple.Join(batches), 0
		for number, origins := range wanted {
			for row, want := range origins {
				for _, one := range []tuple.Batch{batches[number].Slice(row, row+1), joined.Slice(at, at+1)} {
					if n, _ := one.Value(0, 0).Int(); n != int64(10*number+row) || one.Origin(0) != want {
						t.Fatalf("row %d of batch %d is %d from %+v, want it from %+v", row, number, n, one.Origin(0), want)
					}
				}
				at++
			}
		}
	})
}

func TestABuilderLetsGoOfBuffersThatItNoLongerNeeds(t *testing.T) {
	builder, large := tuple.NewBuilder(1), []byte(strings.Repeat("x", 100_000))
	take := func(text []byte) {
		builder.Text(text)
		builder.End(tuple.Origin{})
		builder.Take()
	}
	steady := testing.AllocsPerRun(10, func() { take(large) })
	afterRest := testing.AllocsPerRun(10, func() {
		for range 100 {
			builder.Take()
		}
		take(large)
	})
	if afterRest <= steady {
		t.Errorf("a batch takes %g allocations after a rest, and %g among others", afterRest, steady)
	}
}
