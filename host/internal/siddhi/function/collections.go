package function

import (
	"cmp"
	"maps"
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/value"
)

type distinct struct{ counts map[value.Value]int64 }

func (t *distinct) Change(v value.Value, weight int64) {
	if n := t.counts[v] + weight; n <= 0 {
		delete(t.counts, v)
	} else if t.counts == nil {
		t.counts = map[value.Value]int64{v.Owned(): n}
	} else {
		t.counts[v.Owned()] = n // An assignment replaces the key too.
	}
}

func (t *distinct) Result() value.Value { return value.OfWhole(value.Long, int64(len(t.counts))) }

func (t *distinct) Size() int { return len(t.counts) }

func (t *distinct) Transfer(c *value.Coder) {
	values := slices.Collect(maps.Keys(t.counts))
	value.Slice(c, &values, func(v *value.Value) {
		n := t.counts[*v]
		c.Value(v)
		if c.Int(&n); c.Reading {
			t.Change(*v, n)
		}
	})
}

type union struct{ distinct }

func (t *union) Change(set value.Value, weight int64) {
	items, _ := set.Items()
	for _, item := range items {
		t.distinct.Change(item, weight)
	}
}

func (t *union) Result() value.Value {
	return value.OfList(slices.SortedFunc(maps.Keys(t.counts), func(a, b value.Value) int {
		if a.Type.Whole() && b.Type.Whole() {
			return value.Compare(a, b)
		}
		return cmp.Or(cmp.Compare(a.Type, b.Type), value.Compare(a, b))
	}))
}

type unionSize struct{ union }

func (t *unionSize) Result() value.Value { return value.OfWhole(value.Int, int64(len(t.counts))) }
