package inspect

import (
	"bytes"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
)

// Find returns the state under one key of a component, as Entry does: an entry for each window, or else at most
// one. Text that finds nothing is also tried as what it spells, so "7" finds the key 7.
func Find(view store.View, name string, layout component.StateLayout, key []tuple.Value) (states []tuple.Value, err error) {
	read := func(prefix []byte) error {
		return view.Heads(name, prefix, func(key, value []byte) {
			_, state := Entry(layout, key, value)
			states = append(states, bytes.Clone(state))
		})
	}
	exact := keyOf(key)
	if err := read(exact); err != nil || states != nil {
		return states, err
	}
	var wanted keyPattern
	for _, v := range key {
		if v.Kind() == tuple.Text {
			wanted = append(wanted, newKeyPattern([]string{string(v.Content())})...)
		} else {
			wanted = append(wanted, []tuple.Value{v})
		}
	}
	for _, prefix := range wanted.prefixes(layout) {
		if prefix != nil && !bytes.Equal(prefix, exact) && states == nil && err == nil {
			err = read(prefix)
		}
	}
	return states, err
}
