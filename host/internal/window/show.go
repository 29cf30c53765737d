package window

import (
	"encoding/binary"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// Members builds a map for people to read.
type Members struct {
	pairs []byte
	n     int
}

// Add appends one member.
func (m *Members) Add(name string, v tuple.Value) {
	m.pairs, m.n = append(tuple.AppendText(m.pairs, name), v...), m.n+1
}

// Map returns the members as one value.
func (m *Members) Map() tuple.Value { return append(tuple.AppendMapHeader(nil, m.n), m.pairs...) }

// Show turns an entry of state into a map for "topohost state", or returns nil if it is not one of a window's.
// summary adds the members for a window's summary, and is given the Purpose's Detail.
func Show(layout component.StateLayout, suffix, value []byte, summary func(to *Members, detail, summary []byte)) tuple.Value {
	if len(layout.Detail) == 0 || len(suffix) == 0 {
		return nil
	}
	var m Members
	edge := func(name string, at int64) {
		if k := kind(layout.Detail[0]); k == byCount {
			m.Add(name, tuple.AppendInt(nil, at))
		} else if k != whole {
			m.Add(name, tuple.AppendText(nil, eventtime.AppendLabel(nil, at)))
		}
	}
	const headBytes, tagBytes = 1 + idBytes, 2
	stored := tuple.NewReader(value)
	switch {
	case suffix[0] == counterTag:
		m.Add("tuples_so_far", value)
	case suffix[0] == cellTag:
		edge("leads_to_session_at", NextInt(&stored))
	case len(suffix) == headBytes:
		var h head
		h.decode(value)
		edge("window", h.start)
		edge("window_end", h.end)
		summary(&m, layout.Detail[1:], h.summary)
	case len(suffix) > headBytes+tagBytes:
		edge("in_window_at", int64(binary.BigEndian.Uint64(suffix[1:])))
		if rest := suffix[headBytes+tagBytes:]; suffix[headBytes+1] == memberTag {
			m.Add("member", rest)
		} else {
			m.Add("chunk", tuple.AppendUint(nil, binary.BigEndian.Uint64(rest)))
			m.Add("bytes", tuple.AppendInt(nil, int64(len(value))))
		}
	default:
		return nil
	}
	return m.Map()
}
