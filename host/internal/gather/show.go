package gather

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// Kind names the layout of a window bolt's state.
const Kind = "window"

// Show returns an entry of state for "topohost state". A window has the number and the size of its tuples.
func Show(layout component.StateLayout, suffix, value []byte) tuple.Value {
	return window.Show(layout, suffix, value, func(to *window.Members, _, summary []byte) {
		var p pile
		p.load(window.Stored{Summary: summary})
		to.Add("tuples", tuple.AppendInt(nil, p.tuples))
		to.Add("bytes", tuple.AppendInt(nil, p.bytes))
	})
}
