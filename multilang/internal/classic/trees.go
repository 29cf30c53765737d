package classic

import (
	"bytes"
	"errors"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// A verdict is an ack or a fail that a spout is owed.
type verdict struct {
	command string
	id      tuple.Value
}

// trees follows the tuples that one process of a spout has emitted with an id.
//
// An ack lets the spout forget a tuple, so it waits until the tuple's effects are committed.
type trees struct {
	*child
	acker       *acker.Acker
	uncommitted []*finished // Oldest first.
	hurried     bool        // A checkpoint has been asked for, for the last of those.
	verdicts    []verdict
	pending     int // Tuples in any of the above.
}

// finished are trees that wait for the same checkpoint.
type finished struct {
	acks      []verdict
	committed atomic.Bool
}

// A root is the label of a tree.
type root struct {
	id      tuple.Value
	stream  int
	emitted time.Time
}

func newTrees(c *child) trees { return trees{child: c, acker: acker.New(c.task.Wake)} }

// start returns the root of a tuple's tree, which is to be acked once the tuple is on its way.
func (t *trees) start(id tuple.Value, stream int, now time.Time) acker.Edge {
	id = bytes.Clone(id) // Or it would keep a whole block of messages.
	if t.pending++; !t.plan.Acking {
		t.tally.ack(stream, now)
		t.verdicts = append(t.verdicts, verdict{wire.Ack, id})
		return acker.Edge{}
	}
	return t.acker.Start(1, t.settings.TreeDeadline(now), &root{id, stream, now}).Tree(0).Open()
}

// collect turns the trees that have ended into verdicts.
func (t *trees) collect(now time.Time) {
	defer t.tally.report()
	var acks []verdict
	for _, outcome := range t.acker.Collect(now) {
		label := outcome.Group.Label.(*root)
		id, cause := label.id, outcome.Failure
		if cause == nil {
			t.tally.ack(label.stream, label.emitted)
			acks = append(acks, verdict{wire.Ack, id})
			continue
		}
		if t.tally.fail(label.stream); errors.Is(cause, acker.ErrTimedOut) {
			cause = errors.New(t.settings.TimedOut())
		}
		t.notices.warn("the spout is told that its tuple %s failed: %s", id, firstLine(cause))
		t.verdicts = append(t.verdicts, verdict{wire.Fail, id})
	}
	if len(acks) > 0 {
		t.await(acks)
	}
	for len(t.uncommitted) > 0 && t.uncommitted[0].committed.Load() {
		t.verdicts, t.uncommitted = append(t.verdicts, t.uncommitted[0].acks...), t.uncommitted[1:]
	}
	if deadline := t.acker.Deadline(); !deadline.IsZero() {
		t.task.WakeAt(deadline)
	}
}

func (t *trees) await(acks []verdict) {
	f, wake := &finished{acks: acks}, t.task.Wake
	if t.uncommitted = append(t.uncommitted, f); t.task.Committed() {
		f.committed.Store(true)
		return
	}
	t.hurried = false
	t.task.AfterCommit(func() {
		f.committed.Store(true)
		wake()
	})
}

// hurry brings the checkpoint forward, because the spout may be waiting for its acks.
func (t *trees) hurry() {
	if len(t.uncommitted) > 0 && !t.hurried {
		t.hurried = true
		t.task.Hurry()
	}
}

// take returns the next verdict, which is then no longer pending.
func (t *trees) take() (v verdict) {
	v, t.verdicts[0], t.verdicts, t.pending = t.verdicts[0], v, t.verdicts[1:], t.pending-1
	return v
}

func firstLine(err error) string {
	line, _, _ := bytes.Cut([]byte(err.Error()), []byte("\n"))
	return string(line)
}
