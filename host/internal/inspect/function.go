package inspect

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// showFunction reads the record of an SDK's function: its state,
// and then perhaps the times of its timer and of its last tuple.
func showFunction(_ component.StateLayout, _, value []byte) tuple.Value {
	record := tuple.NewReader(value)
	state := FunctionState(record.Next())
	if record.Len() == 0 {
		return state
	}
	shown := append(tuple.AppendText(tuple.AppendMapHeader(nil, 3), "state"), state...)
	for _, name := range []string{"timer", "touched"} {
		if shown = tuple.AppendText(shown, name); record.Peek() == tuple.Int {
			at, _ := record.Next().Int()
			shown = tuple.AppendText(shown, eventtime.AppendLabel(nil, at))
		} else {
			shown = append(shown, record.Next()...)
		}
	}
	return shown
}

// FunctionState returns the state that an SDK has stored, alone or in a list after the name of its language.
func FunctionState(stored tuple.Value) tuple.Value {
	if stored.Kind() != tuple.List {
		return stored
	}
	items, _ := stored.Items()
	items.Next()
	return items.Next()
}
