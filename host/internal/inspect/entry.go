package inspect

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// Entry returns the values of a stored key, and its state as "topohost state" would show it. A
// function's state is left as its SDK stored it.
func Entry(layout component.StateLayout, key, value []byte) (values []tuple.Value, state tuple.Value) {
	values, suffix := cutKey(key, len(layout.Key))
	if record := tuple.NewReader(value); layout.Kind == component.FunctionLayout {
		state = record.Next()
	} else if show := kinds[layout.Kind]; show != nil && len(values) == len(layout.Key) {
		state = show(layout, suffix, value)
	}
	if !isOneValue(state) {
		state = tuple.AppendBytes(nil, value)
	}
	return values, state
}
