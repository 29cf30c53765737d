package guest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// A task is a component.Task that gathers each call's effects for the host to apply.
type task struct {
	outputs
	link    *link
	plan    *component.Plan
	opening *wire.Opening
	log     *slog.Logger
	state   state

	unpacker wire.Unpacker
	in       tuple.Batch
	trees    map[*acker.Tree]int // Stand-ins for the trees of in, with the host's numbers for them.

	effects wire.Effects
	failure error // From a method that cannot return one.
	stepped atomic.Bool
	waiting bool
	latest  time.Time
}

func newTask(ctx context.Context, l *link, plan *component.Plan, opening *wire.Opening) *task {
	t := &task{
		outputs: newOutputs(l, plan.Outputs), link: l, plan: plan, opening: opening, log: slog.New(logHandler{link: l}),
		state: newState(l, plan), unpacker: wire.Unpacker{}, trees: map[*acker.Tree]int{},
	}
	go t.reportSteps(ctx)
	return t
}

// reportSteps makes the host's timeout one for each tuple, and not for a whole batch.
func (t *task) reportSteps(ctx context.Context) {
	const reportsPerTimeout = 8
	ticker := time.NewTicker(t.plan.Settings.ProcessTimeout / reportsPerTimeout)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if t.stepped.Swap(false) {
				t.link.send(&wire.Message{Stepped: true})
			}
		case <-ctx.Done():
			return
		}
	}
}

// accept makes b the input of the call that is starting.
func (t *task) accept(b *wire.Batch) (err error) {
	t.in, err = t.unpacker.Unpack(b, len(t.plan.Inputs[b.Input].Fields), func(number int) *acker.Tree {
		standIn := new(acker.Tree)
		t.trees[standIn] = number
		return standIn
	})
	t.state.expect(&t.in)
	return err
}

func (t *task) pack(tuples *tuple.Batch) *wire.Batch {
	return wire.Pack(tuples, func(row int) int { return t.trees[tuples.Origin(row).Tree] })
}

// takeEffects ends a call.
func (t *task) takeEffects() wire.Effects {
	t.state.takeChanges(&t.effects.Changes)
	t.effects.Emits, t.effects.Runs = t.take(t.pack)
	effects := t.effects
	t.effects, t.in = wire.Effects{}, tuple.Batch{}
	clear(t.trees)
	return effects
}

func (t *task) Index() int              { return t.opening.Index }
func (t *task) Owns(key tuple.Key) bool { return t.opening.Owns[key.Group()] }
func (t *task) Once() bool              { return t.opening.Once }
func (t *task) Stopping() bool          { return t.link.stopping.Load() }
func (t *task) Log() *slog.Logger       { return t.log }
func (t *task) State() component.State  { return &t.state }
func (t *task) Wake()                   { t.link.send(&wire.Message{Wake: true}) }
func (t *task) Restarted()              { t.effects.Restarts++ }

func (t *task) Measure(name string, value float64) { t.effects.Changes.Measure(name, value) }
func (t *task) Progress(done, total int64)         { t.effects.Progress = &[2]int64{done, total} }

// Now does not go back when a request that was slow to arrive corrects the clock.
func (t *task) Now() time.Time {
	if now := time.Now().Round(0).Add(time.Duration(t.link.skew.Load())); now.After(t.latest) {
		t.latest = now
	}
	return t.latest
}

func (t *task) WakeAt(when time.Time) {
	if t.effects.WakeAt == nil || when.Before(*t.effects.WakeAt) {
		t.effects.WakeAt = &when
	}
}

func (t *task) Begin() {
	if !t.stepped.Load() {
		t.stepped.Store(true)
	}
	t.begin()
	t.state.begin()
}

func (t *task) Undo() {
	t.undo()
	t.state.undo()
}

func (t *task) Folder() (string, error) {
	answer, err := t.link.ask(wire.Question{Topic: wire.AskFolder})
	return answer.Folder, err
}

func (t *task) Table(name string, columns []string) (component.Table, error) {
	answer, err := t.link.ask(wire.Question{Topic: wire.AskTable, Table: name, Columns: columns})
	if err != nil {
		return nil, err
	}
	return &table{task: t, name: name, number: answer.Table, width: len(columns)}, nil
}

type table struct {
	task          *task
	name          string
	number, width int
}

func (t *table) Put(row []byte, cells [][]byte) {
	if len(cells) != t.width {
		t.task.failure = fmt.Errorf("it put %d cell(s) in table %q, which it opened with %d column(s)", len(cells), t.name, t.width)
		return
	}
	t.task.effects.Changes.Put(t.number, row, cells)
}

func (t *task) AfterCommit(action func()) {
	t.link.actions.add(action)
	t.effects.AfterCommit++
}

func (t *task) Reject(letter component.Letter) {
	packed := wire.Letter{
		Fields: map[string]tuple.Value{}, Source: letter.Origin.Source, Line: letter.Origin.Line,
		Cause: letter.Cause, Detail: letter.Detail,
	}
	for field, value := range letter.Fields {
		packed.Fields[field] = slices.Clone(value)
	}
	if letter.In.Len() > 0 {
		packed.In = t.pack(&letter.In)
	}
	t.effects.Letters = append(t.effects.Letters, packed)
}

func (t *task) Waiting(cause error) error {
	if cause == nil && !t.waiting {
		return nil
	}
	t.waiting = cause != nil
	_, err := t.link.ask(wire.Question{Topic: wire.AskWaiting, Cause: wire.FailureOf(cause)})
	return err
}

func (t *task) Post([]byte) {
	t.failure = errors.New("it called Task.Post, but a plugin cannot be an Outbox")
}

func (t *task) Doubt(tuples int) {
	if tuples > 0 {
		t.failure = errors.New("it called Task.Doubt, but a plugin cannot be a Settler")
	}
}
