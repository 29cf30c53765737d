package cep

import (
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cep/reorder"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/tuple"
)

// A layout is an input's fields as they were in some run. A waiting tuple has the number of one,
// so it outlasts an edit of the topology, such as a field that is added for a new policy.
type layout struct {
	name   string
	fields []string

	input int   // Its place in this run, or -1.
	at    []int // Where it has each of that input's present fields, or -1.
}

type layouts struct {
	all     []layout
	present []int // The number of each input's.
	values  []tuple.Value
}

func (l *layouts) transfer(c *value.Coder) {
	value.Slice(c, &l.all, func(one *layout) {
		c.Text(&one.name)
		value.Slice(c, &one.fields, c.Text)
	})
}

// matchLayouts adds those of this run to the stored ones.
func (b *bolt) matchLayouts() {
	l, inputs := &b.layouts, b.plan.Inputs
	if b.waiting.Len() == 0 {
		l.all = nil
	}
	for _, input := range inputs {
		at := slices.IndexFunc(l.all, func(old layout) bool { return old.name == input.String() && slices.Equal(old.fields, input.Fields) })
		if at < 0 {
			at, l.all = len(l.all), append(l.all, layout{name: input.String(), fields: input.Fields})
		}
		l.present = append(l.present, at)
	}
	for i := range l.all {
		one := &l.all[i]
		if one.input = slices.IndexFunc(inputs, func(input component.Input) bool { return input.String() == one.name }); one.input < 0 {
			b.task.Log().Warn(fmt.Sprintf("%s is no longer an input, so any of its tuples that wait for the watermark are dropped", one.name))
			continue
		}
		for _, field := range inputs[one.input].Fields {
			one.at = append(one.at, findField(one.fields, field))
		}
	}
}

// restore appends a tuple's values as its input has them now, and returns that input, or -1.
func (l *layouts) restore(row []tuple.Value, t *reorder.Tuple) (_ []tuple.Value, input int) {
	l.values = l.values[:0]
	for values := tuple.NewReader(t.Values); values.Len() > 0 && values.Err() == nil; {
		l.values = append(l.values, values.Next())
	}
	for _, at := range l.all[t.Layout].at {
		if at < 0 {
			row = append(row, tuple.NullValue)
		} else {
			row = append(row, l.values[at])
		}
	}
	return row, l.all[t.Layout].input
}
