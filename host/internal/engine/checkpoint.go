package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/unstable/capability"
)

// maxDeclinedBytes is how much may wait behind declined barriers before one is forced.
const maxDeclinedBytes = 128 << 20

// A barrier divides what belongs to a checkpoint from what comes after.
type barrier struct {
	number           int64
	forced           bool // No task may decline.
	earlierCommitted bool // All that earlier barriers cut is durable.
	ending           bool // The spouts are done; see Engine.end.
	cyclesQuiet      bool // Nothing went round a cycle between the last two ending barriers.
	final            bool // Tasks exit after it.
	hold             *hold
}

// A part is one task's share of a checkpoint.
type part struct {
	task         *task
	progress     progress
	changes      store.Changes
	posted       []byte
	parcels      []cluster.Parcel
	afterCommit  []func()
	afterFinish  []func()
	finishedUpTo int64
	reservations
}

// reservations are what tasks have against a cut.
type reservations struct {
	declined   bool // It must not be committed; its changes join the next.
	unfinished bool // It cannot be the last.
	looping    bool // That is because of a cycle.
}

// A checkpoint is the parts gathered since the last commit.
type checkpoint struct {
	changes     store.Changes
	posted      map[*node][]byte
	parcels     []cluster.Parcel
	postedBytes int // With the parcels.
	afterCommit []func()
	uncommitted bool // It has the parts of a declined cut.
}

// coordinate takes checkpoints, one at a time, until the final one.
func (e *Engine) coordinate(ctx context.Context) error {
	if e.Hand != nil {
		return e.followScript(ctx)
	}
	var pending checkpoint
	for {
		if err := e.publish(ctx, false); err != nil {
			return err
		}
		ending, err := e.awaitCheckpoint(ctx)
		if err != nil {
			return err
		} else if ending {
			e.endSteering(errFinishing)
			return e.end(ctx, &pending)
		}
		forced := pending.changes.Size()+pending.postedBytes > maxDeclinedBytes
		if err := e.takeNext(ctx, &barrier{forced: forced}, &pending); err != nil {
			return err
		}
	}
}

// take makes a cut and commits it, unless a task declines.
func (e *Engine) take(ctx context.Context, b *barrier, pending *checkpoint) (reservations, error) {
	b.earlierCommitted = !pending.uncommitted
	e.committing.Store(true)
	against, err := e.cut(ctx, b, pending)
	if pending.uncommitted = against.declined; err != nil || against.declined {
		e.touch()
		return against, err
	}
	if err := e.commit(ctx, pending); err != nil {
		return against, err
	}
	if *pending = (checkpoint{}); !b.final { // That one only lets the tasks go.
		e.checkpoints.Add(1)
		e.accounts.lastCheckpoint.Store(new(time.Now()))
	}
	return against, nil
}

// awaitCheckpoint waits until one is due. While nothing happens none is, and no timer runs.
func (e *Engine) awaitCheckpoint(ctx context.Context) (ending bool, err error) {
	var interval, look, publish <-chan time.Time
	if !e.publishAt.IsZero() {
		publish = e.Clock.After(e.publishAt.Sub(e.Clock.Now()))
	}
	if !e.lookAt.IsZero() {
		look = e.Clock.After(e.lookAt.Sub(e.Clock.Now()))
	}
	for {
		if e.spoutsLeft.Load() == 0 && (e.Once || e.stopping.Load()) {
			return true, nil
		}
		if e.hurried.Swap(false) || len(e.errands) > 0 || e.dirtyBytes.Load() >= int64(e.topology.Settings.CheckpointBytes) || e.shared.wantsCut() {
			return false, nil
		}
		if interval == nil && e.active.Load() {
			interval = e.Clock.After(e.topology.Settings.CheckpointInterval)
		}
		select {
		case <-e.attention:
		case <-interval:
			return false, nil
		case <-publish:
			return false, nil
		case <-look:
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

// overfull reports whether changes are piling up faster than they are committed, so spouts must wait.
func (e *Engine) overfull() bool {
	return e.dirtyBytes.Load() >= int64(e.topology.Settings.CheckpointBytes)*5/4
}

// cut sends b through the topology and adds every task's part to pending.
func (e *Engine) cut(ctx context.Context, b *barrier, pending *checkpoint) (against reservations, err error) {
	e.active.Store(false)
	e.barriers++
	b.number = e.barriers
	e.shared.beforeCut()
	for _, t := range e.spouts {
		t.asked.Store(b)
		t.wake.send()
	}
	for range e.tasks {
		select {
		case p := <-e.parts:
			pending.add(p)
			if p.task.progress, p.task.finishedUpTo = p.progress, p.finishedUpTo; p.afterFinish != nil {
				e.finishings = append(e.finishings, finishing{b.number, p.afterFinish})
			}
			against = reservations{against.declined || p.declined, against.unfinished || p.unfinished, against.looping || p.looping}
		case <-ctx.Done():
			return against, context.Cause(ctx)
		}
	}
	if e.shared == nil {
		err = e.moveTime(&pending.changes, against.declined)
	} else {
		err = e.shared.afterCut(b, &against, pending)
	}
	for _, t := range e.tasks {
		if t.node.IsSpout || t.timers != nil {
			t.wake.send() // They may be waiting for the room that the cut has made, or for the time.
		}
	}
	return against, err
}

func (c *checkpoint) add(p part) {
	c.changes.Add(p.changes)
	c.afterCommit = append(c.afterCommit, p.afterCommit...)
	for _, parcel := range p.parcels {
		c.parcels, c.postedBytes = append(c.parcels, parcel), c.postedBytes+len(parcel.Data)
	}
	if len(p.posted) == 0 {
		return
	}
	if c.posted == nil {
		c.posted = map[*node][]byte{}
	}
	c.postedBytes += len(p.posted)
	if earlier := c.posted[p.task.node]; earlier != nil {
		p.posted = append(earlier, p.posted...)
	}
	c.posted[p.task.node] = p.posted
}

// commit makes a checkpoint durable, and only then lets it change the outside world.
func (e *Engine) commit(ctx context.Context, c *checkpoint) error {
	deliveries := map[string]store.Delivery{}
	marking, commit := ctx, func() error { return e.store.Commit(&c.changes) }
	if e.shared != nil {
		marking, commit = capability.WithTurn(ctx, e.Term.NextTurn()), func() error { return e.shared.commit(ctx, c) }
		c.changes.Add(*e.shared.takeRefused())
	}
	for n, data := range c.posted {
		var mark []byte
		err := e.persist(marking, n, func(ctx context.Context) (err error) {
			mark, err = n.Definition.(component.Outbox).Mark(ctx, data)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", n, err)
		}
		deliveries[n.Name] = store.Delivery{Mark: mark, Data: data}
	}
	c.changes.Deliveries = deliveries
	letters := c.changes.Letters()
	if err := commit(); err != nil {
		return err
	}
	e.letters.Add(int64(letters))
	e.showCommit()
	if err := e.deliver(ctx, deliveries); err != nil {
		return err
	}
	e.committing.Store(false)
	for _, action := range c.afterCommit {
		action()
	}
	e.finish()
	return nil
}
