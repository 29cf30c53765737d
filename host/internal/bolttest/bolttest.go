// Package bolttest runs one bolt without the engine, so that a test decides its batches, its time and its restarts.
package bolttest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// T is what tests and property tests have in common.
type T interface {
	Context() context.Context
	Fatal(args ...any)
}

// A Task is a component.TimedTask in memory. All its streams are read.
type Task struct {
	component.TimedTask
	// Watermark is moved by the test. Timers fire only in Fire and Finish.
	Watermark int64
	// Emitted has each stream's tuples, as JSON lists.
	Emitted [][]string
	Stored  State
	// LargestPart is the most bytes that were emitted before they were sent on.
	LargestPart int

	t          T
	definition component.BoltDefinition
	bolt       component.Bolt
	outputs    []*tuple.Builder
	timers     map[timer]bool
}

type timer struct {
	at  int64
	key string
}

// Start plans a bolt with the given options, whose inputs are called a, b and so on, and opens it.
func Start(t T, definition component.Definition, with map[string]string, inputs ...[]string) *Task {
	plan := &component.Plan{Reporter: option.NewReporter(), At: new(option.Value)}
	for i, fields := range inputs {
		stream := component.Stream{Name: component.DefaultStream, Fields: fields}
		plan.Inputs = append(plan.Inputs, component.Input{From: string(rune('a' + i)), Stream: stream})
	}
	options, spec := &option.Value{Kind: option.Object}, new(option.Spec)
	for key, value := range with {
		options.Members = append(options.Members, option.Member{Key: options.Part(key), Value: options.Part(value)})
	}
	definition.Declare(spec)
	spec.Decode(plan.Reporter, options, plan.At)
	if definition.Plan(plan); len(plan.Problems()) > 0 {
		t.Fatal(plan.Problems())
	}
	task := &Task{
		Watermark: component.Never, Emitted: make([][]string, len(plan.Outputs)), Stored: State{Entries: map[string][]byte{}},
		t: t, definition: definition.(component.BoltDefinition), timers: map[timer]bool{},
	}
	for _, stream := range plan.Outputs {
		task.outputs = append(task.outputs, tuple.NewBuilder(len(stream.Fields)))
		plan.Readers = append(plan.Readers, component.Reader{Stream: stream.Name})
	}
	task.Restart()
	return task
}

// Restart opens a new bolt on the same state.
func (t *Task) Restart() {
	var err error
	t.bolt, err = t.definition.OpenBolt(t.t.Context(), t)
	t.after(err)
}

// Give has the bolt process one batch.
func (t *Task) Give(input int, rows ...[]any) {
	builder := tuple.NewBuilder(len(rows[0]))
	for _, row := range rows {
		for _, value := range row {
			text, _ := json.Marshal(value)
			encoded, _ := tuple.AppendFromJSON(nil, text)
			builder.Value(encoded)
		}
		builder.End(tuple.Origin{})
	}
	batch := builder.Take()
	batch.Input = input
	t.after(t.bolt.Process(t.t.Context(), batch))
}

// Fire fires up to limit of the timers that are due.
func (t *Task) Fire(limit int) {
	due, _ := t.StoredTimers(component.Timer{At: component.Never}, limit)
	due = slices.DeleteFunc(due, func(timer component.Timer) bool { return timer.At > t.Watermark })
	for _, fired := range due {
		delete(t.timers, timer{fired.At, string(fired.Key)})
	}
	t.after(t.bolt.(component.Timed).Fire(t.t.Context(), due))
}

// Finish ends a run under --once, and starts the next.
func (t *Task) Finish() {
	t.Fire(len(t.timers))
	for finisher, more := t.bolt.(component.Finisher); more; {
		done, err := finisher.Finish(t.t.Context())
		more = !done
		t.after(err)
	}
	t.Restart()
}

func (t *Task) after(err error) {
	if _, sendErr := t.Send(t.t.Context()); err != nil || sendErr != nil {
		t.t.Fatal(err, sendErr)
	}
}

// Send moves what has been emitted to Emitted.
func (t *Task) Send(context.Context) ([]int, error) {
	for stream, out := range t.outputs {
		t.LargestPart = max(t.LargestPart, out.EncodedSize())
		batch := out.Take()
		for row := range batch.Len() {
			list := tuple.AppendListHeader(nil, batch.Width())
			for field := range batch.Width() {
				list = append(list, batch.Value(row, field)...)
			}
			text, err := tuple.AppendJSON(nil, list, tuple.Strict)
			if err != nil {
				return nil, err
			}
			t.Emitted[stream] = append(t.Emitted[stream], string(text))
		}
	}
	return nil, nil
}

// StoredTimers has all the timers that are set.
func (t *Task) StoredTimers(after component.Timer, limit int) (timers []component.Timer, _ error) {
	order := func(a, b timer) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.key, b.key)) }
	for _, next := range slices.SortedFunc(maps.Keys(t.timers), order) {
		if len(timers) < limit && order(next, timer{after.At, string(after.Key)}) > 0 {
			timers = append(timers, component.Timer{At: next.at, Key: []byte(next.key)})
		}
	}
	return timers, nil
}

// Output returns a stream's builder.
func (t *Task) Output(stream int) *tuple.Builder { return t.outputs[stream] }

// Time returns the Watermark.
func (t *Task) Time() int64 { return t.Watermark }

// Observe leaves the Watermark to the test.
func (t *Task) Observe(tuple.Origin, int64) {}

// SetTimer keeps a timer for Fire.
func (t *Task) SetTimer(set component.Timer) { t.timers[timer{set.At, string(set.Key)}] = true }

// Log discards.
func (t *Task) Log() *slog.Logger { return slog.New(slog.DiscardHandler) }

// Reject fails the test.
func (t *Task) Reject(letter component.Letter) { t.t.Fatal(fmt.Sprint("dead letter: ", letter.Cause)) }

// State returns Stored.
func (t *Task) State() component.State { return &t.Stored }

// State is a component.State that spoils what it returned last, as the real one may.
type State struct {
	Entries map[string][]byte
	Written int // Bytes.
	lent    []byte
}

// Get returns a copy of the value, until the next call.
func (s *State) Get(key []byte) ([]byte, error) {
	clear(s.lent)
	s.lent = slices.Clone(s.Entries[string(key)])
	return s.lent, nil
}

// Set stores a copy of the value, or deletes the key.
func (s *State) Set(key, value []byte) error {
	if s.Entries[string(key)] = slices.Clone(value); len(value) == 0 {
		delete(s.Entries, string(key))
	}
	s.Written += len(value)
	clear(s.lent)
	return nil
}
