package probe

import (
	"strings"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// inspect checks what is the same for both roles, and reports whether there is more to a message than that.
func (t *trial) inspect(m *wire.Message) bool {
	switch m.Command {
	case wire.Stray:
		t.stray(m.Body)
	case wire.Log, wire.Error:
		if t.needText(m, "msg"); m.Command == wire.Error {
			t.lastError = strings.TrimSpace(m.Text("msg"))
			return t.greeted
		}
	case wire.Metrics:
		t.needText(m, "name")
	case wire.Emit:
		t.inspectEmit(m)
		return true
	case wire.Pid, wire.Sync, wire.Ack, wire.Fail:
		return true
	default:
		t.Failf("it sent the command %s, which the protocol does not have", m.Command)
	}
	return false
}

func (t *trial) stray(text []byte) {
	if len(text) > 0 {
		t.Failf("it wrote %.200q to standard output, which is no whole message; print to standard error", text)
	}
}

func (t *trial) needText(m *wire.Message, key string) {
	if v := m.Get(key); v.Kind() != tuple.Text {
		t.Failf("the %q of its %q is %s, not text", key, m.Command, v.Kind())
	}
}

func (t *trial) inspectEmit(m *wire.Message) {
	t.emits++
	direct, err := m.Receiver()
	if err != nil {
		t.Failf("%v", err)
	} else if direct == 0 && !m.NoTaskIDs {
		t.conn.Send(t.serializer.AppendTaskIDs(nil, []int{receiverID}))
	}
	stream := `"default"`
	if m.Stream != nil {
		t.needText(m, "stream")
		stream = m.Stream.String()
	}
	if m.Tuple == nil || m.Tuple.Kind() != tuple.List {
		t.Failf(`the "tuple" of its emit is %s, not a list`, m.Get("tuple").Kind())
		return
	}
	values, n := m.Tuple.Items()
	if err := tuple.NewBuilder(n).Read(&values, n); err != nil {
		t.Failf("it emitted a tuple in which %v", err)
	}
	if width, seen := t.widths[stream]; !seen {
		t.widths[stream] = n
		t.Passf("it emits %d value(s) on stream %s, such as %s", n, stream, m.Tuple)
	} else if width != n {
		t.Failf("it emitted %d value(s) on stream %s, and earlier %d", n, stream, width)
	}
}
