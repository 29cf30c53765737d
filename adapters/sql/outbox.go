package sql

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/capability"
)

// A mark names a delivery, and says where it was meant to go.
type mark struct {
	ID      string `msgpack:"delivery"`
	Address string `msgpack:"address"`
	Order   order  `msgpack:"order"`
	Lane    lane   `msgpack:"lane,omitempty"`
}

// An outbox is what a writer remembers between deliveries.
type outbox struct {
	ledger *ledger // Nil after a failure, which may be that it has gone.
	last   entry
	// settled says that the host has forgotten the last delivery, and so will not repeat it.
	settled bool
	pace    pace
	warned  bool
}

func (w *writer) Mark(ctx context.Context, _ []byte) ([]byte, error) {
	m := mark{ID: rand.Text(), Address: w.dialect.address(), Order: w.order}
	if turn, clustered := capability.TurnOf(ctx); clustered {
		m.ID, m.Lane = versionedID(turn.Version), lane(fmt.Sprintf("%s/%s/%s/%d", w.identity, w.order.Table, turn.Cluster, turn.Lane))
	}
	return msgpack.Marshal(m)
}

func (w *writer) Deliver(ctx context.Context, encodedMark, data []byte) error {
	var m mark
	if err := msgpack.Unmarshal(encodedMark, &m); err != nil || m.ID == "" {
		return posted.ErrForeignMark
	} else if err := w.connect(ctx); err != nil {
		return err
	}
	if m.Address != w.dialect.address() && !w.warned {
		w.warned = true
		w.log.Warn(fmt.Sprintf("an earlier run left rows for %s; they go to %s, unless that has them already", m.Address, w.dialect.address()))
	}
	t := &transaction{order: &m.Order, tuples: posted.Parse(data), refused: causes{}, writer: cmp.Or(string(m.Lane), w.identity), lane: m.Lane}
	if m.Lane == "" && w.last.parts > 0 {
		t.previous = []entry{w.last}
	}
	if err := w.session(ctx, func(s *session) error { return w.deliver(s, t, m.ID) }); err != nil {
		w.ledger = nil
		return component.Unavailable{Cause: w.explain(m.Order.Table, err)}
	}
	if m.Lane == "" {
		w.last, w.settled = t.entry, false
	}
	if len(t.refused) == 0 {
		return nil
	}
	var refused component.Refused
	for _, index := range slices.Sorted(maps.Keys(t.refused)) {
		refused = append(refused, t.tuples[index].Refusal(fmt.Sprintf("table %q: %s", m.Order.Table, t.refused[index])))
	}
	return refused
}

// deliver reads the table's columns anew each time, so that a change of the table needs no restart.
func (w *writer) deliver(s *session, t *transaction, id string) error {
	described, err := t.order.obtain(s, t.tuples)
	if err == nil {
		t.layout, err = t.order.fit(described)
	}
	if is[misfit](err) && !reflect.DeepEqual(*t.order, w.order) { // A replay takes them to the bolt as it is now.
		for index := range t.tuples {
			t.refuse(index, fmt.Errorf("the bolt was edited after an earlier run took this tuple, and %w", err))
		}
	} else if err != nil {
		return err
	}
	if schema := ledgerSchema(s.dialect, t.order.Table, described); w.ledger == nil || w.ledger.schema != schema {
		if w.ledger, err = openLedger(s, schema); err != nil {
			return err
		}
	}
	t.session, t.entry = s, entry{ledger: w.ledger, id: id}
	return w.pace.run(s, t.commit)
}

// Reset leaves the table alone: others may use it.
func (w *writer) Reset(context.Context) error {
	if len(w.key) == 0 {
		w.log.Warn(fmt.Sprintf("--fresh does not empty table %q, so any rows of earlier runs stay beside the new ones", w.name.Text))
	}
	return nil
}

// Close implements io.Closer.
func (w *writer) Close() error {
	if w.creators.Delete(w); w.settled && w.last.parts > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = w.session(ctx, w.last.remove) // A note that stays does no harm.
	}
	return w.target.Close()
}
