package count

import (
	"encoding/binary"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// Show returns a stored count, and its window if it has one, for "topohost state".
func Show(_ component.StateLayout, window, stored []byte) tuple.Value {
	shown := tuple.AppendMapHeader(nil, 1)
	if len(window) == 8 {
		label := eventtime.AppendLabel(nil, int64(binary.BigEndian.Uint64(window)))
		shown = tuple.AppendText(tuple.AppendText(tuple.AppendMapHeader(nil, 2), "window"), label)
	}
	total, _ := binary.Uvarint(stored)
	return tuple.AppendUint(tuple.AppendText(shown, "count"), total)
}
