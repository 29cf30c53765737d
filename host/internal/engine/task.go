package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/host/unstable/cell"
	"github.com/topohost/topohost/host/unstable/durable"
)

// A task is the engine's side of component.Task.
type task struct {
	outputs
	engine   *Engine
	node     *node
	index    int
	log      *slog.Logger
	inbox    *inbox                  // A bolt's.
	inlet    *inlet                  // Of a task that brings a cut edge in.
	replayer *replayer               // Some bolts'.
	asked    atomic.Pointer[barrier] // The barrier that a spout is to send next.

	wake    signal
	woken   atomic.Bool // By the component, and not only by the engine.
	alarmAt time.Time
	alarm   <-chan time.Time

	writer       *store.Writer
	posted       []byte
	lastPosted   int
	outbounds    []*outbound
	afterCommit  []func()
	afterFinish  []func()
	passed       int64        // The number of the last barrier.
	countedBytes int          // How much of the above is in the engine's dirtyBytes.
	acks         []acker.Edge // To follow what has been emitted.
	failure      error        // From a method that cannot return one.

	membership
	requestPart
	timekeeper
	handled
	progress     progress // At the last cut. It is the coordinator's, and so is the next.
	finishedUpTo int64

	doubt doubt
	wait  wait
	counters
	tally
}

func newTask(e *Engine, n *node, planned *topology.Node, index int) (*task, error) {
	writer, err := e.store.NewWriter(n.Name, n.Settings.CacheBytes/planned.Parallelism)
	name := n.String()
	if planned.Parallelism > 1 {
		name = fmt.Sprintf("%s[%d]", name, index)
	}
	t := &task{
		outputs: newOutputs(n.Outputs, planned.TaskIDs[n.Name][index], e.topology.Tracking || n.Requests), engine: e, node: n, index: index,
		log: e.Log.With("component", name), wake: newSignal(), writer: writer,
		membership: membership{definition: planned.Definition, crewSize: planned.Parallelism},
	}
	t.mailbox.Wake = t.Wake
	t.watch = watchpoint{&e.watchers, Place{n.Name, index, t.taskID}}
	t.inbox = newInbox(t.wake)
	t.inbox.unaligned = n.Requests
	if n.StartsTrees {
		t.replayer = newReplayer(t)
	}
	if t.openAccount(); n.Timing != nil && !n.dormant && err == nil {
		t.timers, t.time = writer.Timers(t.Owns), component.Never
	}
	if n.Settings.Debug {
		t.debug = t.log
	}
	return t, err
}

func (t *task) Index() int             { return t.index }
func (t *task) Once() bool             { return t.engine.Once }
func (t *task) Stopping() bool         { return t.engine.stopping.Load() }
func (t *task) Log() *slog.Logger      { return t.log }
func (t *task) State() component.State { return t.writer.State() }
func (t *task) Restarted()             { t.meter.Add(meter.Restarts, 1) }

// Post makes room for about as much as the last checkpoint had, since growing by steps would copy it several times.
func (t *task) Post(data []byte) {
	if len(data) > cap(t.posted)-len(t.posted) {
		t.posted = slices.Grow(t.posted, max(len(data), len(t.posted)/2, t.lastPosted+t.lastPosted/8-len(t.posted)))
	}
	t.posted = append(t.posted, data...)
}

func (t *task) Owns(key tuple.Key) bool {
	term := t.engine.Term
	return owner(key.Group(), t.crewSize) == t.index && (term == nil || term.Has(t.node.PartitionOf(key, term.Partitions())))
}

// hand returns the Hand whose time the task goes by, if any. Only a built-in bolt does, which has no process to wait for.
func (t *task) hand() *Hand {
	if h := t.engine.Hand; h != nil && !t.node.IsSpout && t.node.IsBuiltin() {
		return h
	}
	return nil
}

func (t *task) Now() time.Time {
	if h := t.hand(); h != nil {
		return h.Now()
	}
	return t.engine.Clock.Now()
}

func (t *task) Wake() {
	t.woken.Store(true)
	t.wake.send()
}

func (t *task) WakeAt(when time.Time) {
	if h := t.hand(); h != nil { // Its time stands still meanwhile, so the wait is only as long as it would have been.
		when = t.engine.Clock.Now().Add(when.Sub(h.Now()))
	}
	t.setAlarm(when)
}

// setAlarm is WakeAt on the Clock.
func (t *task) setAlarm(when time.Time) {
	if t.alarm == nil || when.Before(t.alarmAt) {
		t.alarmAt, t.alarm = when, t.engine.Clock.After(when.Sub(t.engine.Clock.Now()))
	}
}

// FolderOf returns the absolute path of a component's own folder in files.
func FolderOf(files, component string) (string, error) {
	// A component's name can be anything, so it cannot be that of a file.
	return filepath.Abs(filepath.Join(files, fmt.Sprintf("%016x", xxh3.HashString(component))))
}

func (t *task) Folder() (string, error) {
	folder, err := FolderOf(t.engine.Files, t.node.Name)
	if err := errors.Join(err, os.MkdirAll(folder, 0o700)); err != nil {
		return "", err
	}
	// A checkpoint may name a file in it, so the folder must outlast a power cut too.
	return folder, errors.Join(durable.SyncFolder(os.Open, t.engine.Files), durable.SyncFolder(os.Open, filepath.Dir(t.engine.Files)))
}

func (t *task) Begin() {
	t.begin()
	t.writer.State().Begin()
}

func (t *task) Undo() {
	t.undo()
	t.writer.State().Undo()
}

func (t *task) Table(name string, columns []string) (component.Table, error) {
	return t.writer.Table(name, columns)
}

func (t *task) Rows(table string, keys [][]byte) ([]string, [][]cell.Cell, error) {
	if t.node.Requests {
		return t.durableRows(table, keys)
	}
	return t.engine.store.Rows(table, keys)
}

func (t *task) AfterCommit(action func()) {
	t.afterCommit = append(t.afterCommit, action)
	t.engine.touch()
}

func (t *task) Progress(done, total int64) {
	t.done.Store(done)
	t.total.Store(total)
}

func (t *task) run(ctx context.Context) error {
	defer t.writer.Close()
	defer t.meter.Enter(meter.Idle)
	if t.node.IsSpout {
		return t.runSpout(ctx)
	}
	return t.runBolt(ctx)
}

// sleep waits until there may be something to do.
func (t *task) sleep(ctx context.Context) error {
	t.meter.Enter(t.restingPhase())
	defer t.meter.Enter(meter.Working)
	select {
	case <-t.wake:
	case <-t.alarm:
		t.alarm = nil
		t.woken.Store(true)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// flush follows each call into the component: it sends what was emitted and counts what was changed.
func (t *task) flush(ctx context.Context) error {
	if t.failure != nil {
		return t.failure
	}
	if t.node.Requests {
		t.checkRequestStep()
	} else {
		t.countChanged()
	}
	t.countEmitted()
	err := t.send(ctx)
	if len(t.outbounds) > 0 {
		t.countChanged()
	}
	if err == nil {
		for _, edge := range t.acks {
			edge.Ack()
		}
		clear(t.acks)
		t.acks = t.acks[:0]
	}
	if err == nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (t *task) countChanged() {
	size := t.writer.Size() + len(t.posted)
	for _, o := range t.outbounds {
		size += o.size
	}
	if e := t.engine; size != t.countedBytes {
		e.touch()
		if e.dirtyBytes.Add(int64(size-t.countedBytes)) >= int64(e.topology.Settings.CheckpointBytes) {
			e.attention.send()
		}
		t.countedBytes = size
	}
}

// pass hands the task's changes to the coordinator, and the barrier to every receiver.
func (t *task) pass(b *barrier, against reservations, p progress) {
	if t.node.Requests { // The barrier is that of a rebalance, and of no checkpoint.
		t.passOn(item{barrier: b})
		return
	} else if t.engine.Hand != nil && !b.ending {
		t.reportToHand(&p)
	}
	t.countCut()
	p.unfinished, p.taken = against.unfinished, t.inlet.taken()
	t.engine.dirtyBytes.Add(-int64(t.countedBytes))
	t.engine.parts <- part{
		task: t, progress: p, changes: t.writer.Cut(b.earlierCommitted),
		posted: t.posted, afterCommit: t.afterCommit, reservations: against,
		afterFinish: t.afterFinish, finishedUpTo: t.replayer.finishedUpTo(), parcels: t.cutParcels(),
	}
	t.afterFinish, t.passed = nil, b.number
	t.posted, t.lastPosted, t.afterCommit, t.countedBytes = nil, len(t.posted), nil, 0
	t.passOn(item{barrier: b, unfinished: against.unfinished})
}

func (t *task) passOn(barrier item) {
	for _, l := range t.lanes {
		if !l.feedback {
			l.push(barrier)
		}
	}
}
