package engine

import (
	"cmp"
	"fmt"

	"github.com/topohost/topohost/host/internal/store"
)

// A ShapeError says that an edit has made a component's stored state meaningless.
type ShapeError struct{ Component, Was, Is string }

func (e *ShapeError) Error() string {
	return fmt.Sprintf("%s has stored state from when it was %s, but it is now %s. Undo the edit, "+
		"rename the component to give it empty state, or start over with --fresh", e.Component, e.Was, e.Is)
}

func (e *Engine) checkShape(n *node) error {
	role := "bolt"
	if n.IsSpout {
		role = "spout"
	}
	// Without a shape of its own, a component must still not be given the state of another kind.
	shape := cmp.Or(n.StateShape, fmt.Sprintf("a %q %s", n.Kind, role))
	earlier, err := e.store.Describe(store.Description{Name: n.Name, Shape: shape, IsSpout: n.IsSpout, Kind: n.Kind, Layout: n.StateLayout})
	if err == nil && earlier != "" {
		return &ShapeError{n.String(), earlier, shape}
	}
	return err
}
