package engine

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/host/unstable/cell"
)

// requestPart is what a task has only on the path of requests.
type requestPart struct {
	window         atomic.Pointer[request.Window]
	mailbox        request.Mailbox
	warnedOfWrites bool
}

// These make a task a request.Task.

func (t *task) Desk() *request.Desk       { return t.engine.requests.desk }
func (t *task) Window() *request.Window   { return t.window.Load() }
func (t *task) Mailbox() *request.Mailbox { return &t.mailbox }

func (t *task) Durable(read func(store.View)) {
	r := &t.engine.requests
	r.viewLock.RLock()
	defer r.viewLock.RUnlock()
	read(*r.view)
}

func (t *task) durableRows(table string, keys [][]byte) (columns []string, rows [][]cell.Cell, err error) {
	t.Durable(func(view store.View) { columns, rows, err = view.Rows(table, keys) })
	return columns, rows, err
}

func (t *task) countAnswer(answered bool, took time.Duration) {
	if answered {
		t.Settled(0, 1, 0, took)
	} else {
		t.Settled(0, 0, 1, took)
	}
}

// takeRequests is the loop of a spout of requests. The only barriers that it gets are those of a rebalance.
func (t *task) takeRequests(ctx context.Context, spout component.Spout) (err error) {
	for flow := component.More; err == nil; {
		if b := t.asked.Swap(nil); b != nil {
			if t.passOn(item{barrier: b}); t.leavesAt(b) {
				return nil
			}
		}
		if !t.woken.Swap(false) && flow == component.Idle {
			err = t.sleep(ctx)
		} else if flow, err = spout.Next(ctx, t.appetite()); err == nil {
			err = t.flush(ctx)
		}
	}
	return err
}

// withoutFailed leaves out the tuples that nobody waits for any more, so that a bolt which has fallen behind catches up.
func withoutFailed(batch tuple.Batch) tuple.Batch {
	var pieces []tuple.Batch
	start := 0
	for row := range batch.Len() {
		if r := request.Of(batch.Origin(row)); r != nil && r.Failed() {
			if start < row {
				pieces = append(pieces, batch.Slice(start, row))
			}
			start = row + 1
		}
	}
	if start == 0 {
		return batch
	} else if start < batch.Len() {
		pieces = append(pieces, batch.Slice(start, batch.Len()))
	}
	if len(pieces) == 0 {
		return tuple.Batch{}
	}
	return tuple.Join(pieces)
}

func (in *inbox) noteUnanswered(steps int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.unanswered = steps
}

// failRequest takes the place of a dead letter.
func (t *task) failRequest(letter *component.Letter) {
	cause := fmt.Errorf("%s: %s", t.node, letter.Cause)
	if letter.In.Len() > 0 {
		if r, _ := t.Desk().Addressee(&letter.In, 0); r != nil {
			r.FailWith(cause)
		}
	}
	acker.Edge{Tree: letter.Place().Tree}.Fail(cause)
	t.logFailure("a request failed: ", "", func() string { return letter.Describe(t.node.Inputs) })
}

// checkRequestStep follows each call into a component on the path of requests.
func (t *task) checkRequestStep() {
	if t.writer.Size()+len(t.posted)+len(t.afterCommit) > 0 { // Only a Go component can, by not saying so in its plan.
		t.writer.Cut(true)
		if t.posted, t.afterCommit = nil, nil; !t.warnedOfWrites {
			t.warnedOfWrites = true
			t.log.Warn("it changes state or tables, and requests only read, so the changes are not stored")
		}
	}
	if !t.node.Tracks {
		return
	}
	for _, out := range t.all {
		for row := range out.builder.Len() {
			if out.builder.Origin(row).Tree == acker.Unanchored && slices.Contains(t.node.collected, out.Name) {
				t.node.stray.Note()
				return
			}
		}
	}
}
