package classic

import (
	"context"
	"fmt"
	"strconv"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// anchors are those of the present emit.
type anchors struct {
	first entry
	trees []*acker.Tree
}

func (b *bolt) handle(ctx context.Context, m *wire.Message) error {
	switch m.Command {
	case wire.Emit:
		return b.emit(ctx, m, b.anchor(m), b.anchors.parent)
	case wire.Ack, wire.Fail:
		b.conclude(m)
	case wire.Sync:
		if !b.afterError { // pystorm adds a sync to each error, which answers no heartbeat.
			b.synced(1)
		}
	default:
		b.note(m)
	}
	return nil
}

func (a *anchors) parent() tuple.Batch {
	if a.first.delivery == nil {
		return tuple.Batch{}
	}
	return a.first.alone()
}

// anchor returns the origin of what a bolt emits: the place of its first anchor, and the trees of all.
func (b *bolt) anchor(m *wire.Message) (origin tuple.Origin) {
	b.anchors = anchors{trees: b.anchors.trees[:0]}
	for id := range m.EachAnchor {
		e, held := b.lookUp(id, "anchored an emit to")
		if !held {
			continue
		}
		if len(b.anchors.trees) == 0 {
			b.anchors.first, origin = e, e.in.Origin(e.row)
		}
		b.anchors.trees = append(b.anchors.trees, e.in.Edge(e.row).Tree)
	}
	if b.plan.Acking {
		origin.Tree = acker.Join(b.anchors.trees)
	}
	return origin
}

// number returns an id that the host has sent, or 0.
func (b *bolt) number(id tuple.Value) (n int64) {
	if id.Kind() == tuple.Text {
		n, _ = strconv.ParseInt(string(id.Content()), 10, 64)
	} else if id.Kind() == tuple.Int {
		n, _ = id.Int()
	}
	if n < b.systemID || n > b.lastID {
		return 0
	}
	return n
}

// lookUp returns the unsettled tuple with an id, and warns if there should have been one.
func (b *bolt) lookUp(id tuple.Value, verb string) (e entry, held bool) {
	n := b.number(id)
	if e, held = b.find(n); n == 0 {
		b.notices.warn("it %s a tuple with the id %s, which it was never sent; that is ignored", verb, id)
	} else if !held && n > b.forgotten {
		b.notices.warn("it %s tuple %d, which it had already acked or failed; that is ignored. Emit first, then ack or fail once", verb, n)
	}
	return e, held
}

// conclude acts on an ack or a fail.
func (b *bolt) conclude(m *wire.Message) {
	verb := "acked"
	if m.Command == wire.Fail {
		verb = "failed"
	}
	if m.ID == nil {
		m.ID = tuple.NullValue
	}
	report := b.lastError
	b.lastError = ""
	if n := b.number(m.ID); n != 0 {
		b.hasRead(n)
		b.settles = b.settles || n > 0
	}
	e, held := b.lookUp(m.ID, verb)
	if !held {
		return
	}
	if b.settings.Debug {
		b.debugf("%s %s", verb, show(e))
	}
	if m.Command == wire.Ack {
		b.task.Ack(e.in.Edge(e.row))
		b.tally.ack(e.in.Input, e.at)
		b.succeed()
	} else {
		b.lastError, b.justFailed = report, true
		b.tally.fail(e.in.Input)
		b.fail(e, report)
	}
	b.settle(e)
}

func (b *bolt) fail(e entry, report string) {
	edge := e.in.Edge(e.row)
	switch {
	case !isTracked(edge):
		b.notices.warn("it failed %s, which is not tracked and so is not replayed", show(e))
	case report == "":
		edge.Fail(fmt.Errorf("bolt %q failed it", b.plan.Name))
	default:
		edge.Fail(fmt.Errorf("bolt %q failed it: %s\n%s", b.plan.Name, gist(report), report))
	}
}

func isTracked(edge acker.Edge) bool { return edge.Tree != nil && edge.Tree != acker.Unanchored }

func show(e entry) string {
	values := tuple.AppendListHeader(nil, e.in.Width())
	for field := range e.in.Width() {
		values = append(values, e.in.Value(e.row, field)...)
	}
	return tuple.Value(values).String()
}
