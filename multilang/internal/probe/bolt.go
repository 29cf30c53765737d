package probe

import (
	"strconv"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// firstID is like Storm's, which do not survive being read as floats.
const firstID = -9007199254740993123

// A boltTrial follows the ids that a bolt has been sent.
type boltTrial struct {
	*trial
	lastID  int64
	ids     map[string]*sent
	waiting int // Tuples that are unsettled.
	syncs   int
}

type sent struct{ isTuple, isHeartbeat, settled bool }

func (t *trial) checkBolt() {
	b := &boltTrial{trial: t, lastID: firstID, ids: map[string]*sent{}}
	if b.conn.Send(b.serializer.AppendHeartbeat(nil, b.newID(sent{isHeartbeat: true}))); b.await("at a heartbeat", b.Timeout, b.hasSynced) {
		b.likeness += 2
		b.Passf("it answers a heartbeat with a sync")
	} else if b.conn == nil {
		return
	} else {
		b.Failf(`it did not answer a heartbeat with {"command": "sync"} within %s, so it would be taken for hung`, b.Timeout)
	}
	b.syncs = 0
	b.sendSamples()
	if !b.await("at a tuple", b.Timeout/2, b.hasSettled) && b.conn != nil {
		b.likeness -= min(b.syncs, 2) // A spout syncs after whatever it is sent.
		for range 3 {                 // It may be one that acks in batches.
			b.conn.Send(b.serializer.AppendTick(nil, b.newID(sent{}), 1))
		}
		b.await("at a tick", b.Timeout, b.hasSettled)
	}
	b.await("after its tuples", 100*time.Millisecond, func() bool { return false })
	if b.hasSettled() {
		b.Passf("it acks or fails every tuple")
	} else if b.conn != nil {
		b.Failf(`it neither acked nor failed %d of %d tuples within %s, so they would time out unless "guarantee" is "none"`,
			b.waiting, b.Samples.Len(), b.Timeout)
	}
}

func (b *boltTrial) hasSynced() bool  { return b.syncs > 0 }
func (b *boltTrial) hasSettled() bool { return b.waiting == 0 }

func (b *boltTrial) newID(s sent) int64 {
	b.lastID++
	b.ids[strconv.FormatInt(b.lastID, 10)] = &s
	return b.lastID
}

// sendSamples cuts the first message in two and runs the others together, as a pipe may.
func (b *boltTrial) sendSamples() {
	var messages []byte
	envelope := b.serializer.Envelope(sender, component.DefaultStream, senderID)
	for row := range b.Samples.Len() {
		messages, _ = envelope.AppendTuple(messages, b.newID(sent{isTuple: true}), &b.Samples, row) // They came from JSON.
		b.waiting++
	}
	const cut = 10
	b.conn.Send(messages[:cut])
	if b.await("at a message that came in two pieces", 50*time.Millisecond, b.hasSettled); b.conn != nil {
		b.conn.Send(messages[cut:])
	}
}

func (b *boltTrial) await(when string, timeout time.Duration, done func() bool) bool {
	return b.until(timeout, when, func(m *wire.Message) bool {
		switch m.Command {
		case wire.Sync:
			if b.lastError == "" {
				b.syncs++
			}
		case wire.Ack, wire.Fail:
			b.settle(m)
		case wire.Emit:
			for id := range m.EachAnchor {
				if s := b.find(id, "an anchor"); s != nil && s.settled {
					b.Failf("it anchored an emit to a tuple that it had already acked or failed; emit first")
				}
			}
		}
		return done()
	})
}

func (b *boltTrial) find(id tuple.Value, what string) *sent {
	if id.Kind() != tuple.Text {
		b.Failf("the id in %s is %s; it must be the text that was sent", what, id.Kind())
		return nil
	}
	s := b.ids[string(id.Content())]
	if s == nil {
		b.Failf("the id in %s is %s, which it was never sent", what, id)
	}
	return s
}

func (b *boltTrial) settle(m *wire.Message) {
	b.likeness = 2 * certain
	switch s := b.find(m.Get("id"), "an "+wire.Ack+" or a "+wire.Fail); {
	case s == nil:
	case s.isHeartbeat:
		b.Failf("it sent %q for a heartbeat, which takes only a sync", m.Command)
	case s.settled:
		b.Failf("it acked or failed a tuple twice")
	default:
		if s.settled = true; s.isTuple {
			b.waiting--
		}
		if b.excused = m.Command == wire.Fail; b.excused && s.isTuple {
			b.Warnf("it failed a sample; --tuple gives it one that it can process\n%s", b.lastError)
		}
	}
}
