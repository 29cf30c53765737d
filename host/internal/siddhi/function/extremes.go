package function

import (
	"cmp"
	"container/heap"

	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// contenders are the values that are, or may become, the minimum or maximum. The best comes first.
type contenders struct {
	sign   int
	expire bool // In the order in which they came.
	values []value.Value
}

func (t *contenders) order(a, b value.Value) int { return t.sign * value.Compare(b, a) }

func (t *contenders) Change(v value.Value, weight int64) {
	switch {
	case v.IsNull():
	case weight > 0:
		for len(t.values) > 0 && t.order(v, t.values[len(t.values)-1]) < 0 {
			t.values = t.values[:len(t.values)-1]
		}
		if t.expire || len(t.values) == 0 {
			t.values = append(t.values, v)
		}
	case t.expire && len(t.values) > 0 && t.order(v, t.values[0]) == 0:
		t.values = t.values[1:]
	}
}

func (t *contenders) Result() value.Value {
	if len(t.values) == 0 {
		return value.Value{}
	}
	return t.values[0]
}

// Size is 0, since the window has counted the events already.
func (t *contenders) Size() int { return 0 }

func (t *contenders) Transfer(c *value.Coder) { value.Slice(c, &t.values, c.Value) }

// A ranking is the minimum or maximum of values that leave in any order. It is a heap of those that differ.
type ranking struct {
	sign    int
	ranks   []*rank
	byValue map[value.Value]*rank
}

type rank struct {
	value value.Value
	count int64
	place int
}

func (t *ranking) Change(v value.Value, weight int64) {
	if r := t.byValue[v]; r == nil && weight > 0 && !v.IsNull() {
		heap.Push(t, &rank{v, weight, len(t.ranks)})
	} else if r != nil {
		if r.count += weight; r.count == 0 {
			heap.Remove(t, r.place)
		}
	}
}

func (t *ranking) Result() value.Value {
	if len(t.ranks) == 0 {
		return value.Value{}
	}
	return t.ranks[0].value
}

func (t *ranking) Size() int { return len(t.ranks) }

func (t *ranking) Transfer(c *value.Coder) {
	for i := range c.Count(len(t.ranks)) {
		var r rank
		if !c.Reading {
			r = *t.ranks[i]
		}
		c.Value(&r.value)
		if c.Int(&r.count); c.Reading {
			t.Change(r.value, r.count)
		}
	}
}

func (t *ranking) Len() int { return len(t.ranks) }

func (t *ranking) Less(i, j int) bool {
	a, b := t.ranks[i].value, t.ranks[j].value
	return t.sign*cmp.Or(value.Compare(a, b), cmp.Compare(a.Bits, b.Bits)) > 0 // Floats have two zeros.
}

func (t *ranking) Swap(i, j int) {
	t.ranks[i], t.ranks[j] = t.ranks[j], t.ranks[i]
	t.ranks[i].place, t.ranks[j].place = i, j
}

func (t *ranking) Push(item any) {
	if t.byValue == nil {
		t.byValue = map[value.Value]*rank{}
	}
	r := item.(*rank)
	t.ranks, t.byValue[r.value] = append(t.ranks, r), r
}

func (t *ranking) Pop() any {
	last := t.ranks[len(t.ranks)-1]
	t.ranks = t.ranks[:len(t.ranks)-1]
	delete(t.byValue, last.value)
	return last
}
