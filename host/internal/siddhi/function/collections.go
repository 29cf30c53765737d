package function

import (
	"cmp"
	"maps"
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// contenders are the values that are, or may become, the minimum or maximum. The best comes first.
type contenders struct {
	sign   int
	expiry Expiry
	values []value.Value
}

func (t *contenders) order(a, b value.Value) int { return t.sign * value.Compare(b, a) }

func (t *contenders) Change(v value.Value, weight int64) {
	switch {
	case v.IsNull():
	case t.expiry == InAnyOrder:
		if at, found := slices.BinarySearchFunc(t.values, v, t.order); weight > 0 {
			t.values = slices.Insert(t.values, at, v)
		} else if found {
			t.values = slices.Delete(t.values, at, at+1)
		}
	case weight > 0:
		for len(t.values) > 0 && t.order(v, t.values[len(t.values)-1]) < 0 {
			t.values = t.values[:len(t.values)-1]
		}
		if t.expiry == InOrder || len(t.values) == 0 {
			t.values = append(t.values, v)
		}
	case t.expiry == InOrder && len(t.values) > 0 && t.order(v, t.values[0]) == 0:
		t.values = t.values[1:]
	}
}

func (t *contenders) Result() value.Value {
	if len(t.values) == 0 {
		return value.Value{}
	}
	return t.values[0]
}

// Size is 0 for one stream, whose window has counted the events already.
func (t *contenders) Size() int {
	if t.expiry == InAnyOrder {
		return len(t.values)
	}
	return 0
}

func (t *contenders) Transfer(c *value.Coder) { value.Slice(c, &t.values, c.Value) }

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
