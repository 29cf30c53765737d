package window

import (
	"encoding/binary"

	"github.com/topohost/topohost/host/component"
)

// timeWindows tumble or slide. Tuples are filed by pane: a key's tuples that are in the very same windows.
// A window's ID is its start.
type timeWindows struct {
	*bolt
	edges Edges

	windows groups // Of panes.
	spans   []span // By window.
	holding []span
	panes   []int32
}

func (t *timeWindows) file(key []byte, row int, at int64) bool {
	first, last, offset := t.edges.around(at)
	if t.closes && at < t.now && t.edges.window(last, offset).end <= t.now {
		return false
	}
	key = binary.BigEndian.AppendUint64(key, uint64(last-offset))
	t.filed.add(binary.BigEndian.AppendUint64(key, uint64(first)), row)
	return true
}

func (t *timeWindows) settle() {
	t.windows.reset()
	t.spans = t.spans[:0]
	for pane := range t.filed.Len() {
		key := t.filed.Key(pane)
		t.holding = t.edges.holding(t.holding[:0], t.times[t.filed.first(pane)])
		for _, window := range t.holding {
			if t.closes && window.end <= t.now {
				continue
			}
			t.key = appendID(append(t.key[:0], key[:len(key)-2*idBytes]...), headTag, window.start)
			if t.windows.add(t.key, pane) {
				t.spans = append(t.spans, window)
			}
		}
	}
	for n, window := range t.spans {
		t.rows, t.panes = t.rows[:0], t.windows.items(t.panes[:0], n)
		for _, pane := range t.panes {
			t.rows = t.filed.items(t.rows, int(pane))
		}
		h := &t.head
		owner, id := splitID(t.windows.Key(n))
		if t.load(h, owner, id); h.tuples == 0 && t.closes {
			t.timed.SetTimer(component.Timer{At: window.end, Key: h.key})
		}
		h.span = window
		t.add(h, t.rows)
		t.save(h)
	}
}
