package window_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

type object = map[string]any

func optionOf(v any) *option.Value {
	switch v := v.(type) {
	case string:
		return &option.Value{Kind: option.String, Text: v}
	case object:
		o := &option.Value{Kind: option.Object}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			o.Members = append(o.Members, option.Member{Key: optionOf(key), Value: optionOf(v[key])})
		}
		return o
	}
	return &option.Value{Kind: option.Number, Text: fmt.Sprint(v)}
}

type timer struct {
	at  int64
	key string
}

func inOrder(timers map[timer]bool) (sorted []component.Timer) {
	byTime := func(a, b timer) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.key, b.key)) }
	for _, t := range slices.SortedFunc(maps.Keys(timers), byTime) {
		sorted = append(sorted, component.Timer{At: t.at, Key: []byte(t.key)})
	}
	return sorted
}

// durable is what a checkpoint holds.
type durable struct {
	state     map[string]string
	timers    map[timer]bool
	watermark int64
}

func (d durable) clone() durable {
	return durable{maps.Clone(d.state), maps.Clone(d.timers), d.watermark}
}

// A task stands in for the engine, and is moved by hand.
type task struct {
	component.TimedTask
	durable
	t          rapid.TB
	definition component.BoltDefinition
	plan       *component.Plan
	bolt       component.Bolt
	committed  durable
	outputs    []*tuple.Builder
	letters    []component.Letter
	got        []byte
	written    int // Bytes of state.
}

func (*task) Log() *slog.Logger { return slog.New(slog.DiscardHandler) }

var inputFields = []string{"key", "at", "id", "item", "amount"}

func start(t rapid.TB, create func() component.Definition, with object) *task {
	t.Helper()
	k := &task{t: t, definition: create().(component.BoltDefinition), committed: durable{map[string]string{}, map[timer]bool{}, component.Never}}
	k.plan = &component.Plan{
		Reporter: option.NewReporter(), At: optionOf("bolt"), Readers: []component.Reader{{Stream: "late"}},
		Inputs: []component.Input{{Stream: component.Stream{Fields: inputFields}}},
	}
	var spec option.Spec
	k.definition.Declare(&spec)
	spec.Decode(k.plan.Reporter, optionOf(with), k.plan.At)
	if k.definition.Plan(k.plan); len(k.plan.Problems()) > 0 {
		t.Fatalf("%v: %v", with, k.plan.Problems())
	}
	k.restart()
	return k
}

func (k *task) check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

func (k *task) restart() {
	k.durable, k.outputs = k.committed.clone(), nil
	for _, stream := range k.plan.Outputs {
		k.outputs = append(k.outputs, tuple.NewBuilder(len(stream.Fields)))
	}
	var err error
	k.bolt, err = k.definition.OpenBolt(context.Background(), k)
	k.check(err)
}

func (k *task) checkpoint() { k.committed = k.clone() }

func (k *task) process(records []record) {
	in := tuple.NewBuilder(len(inputFields))
	for _, r := range records {
		in.Text([]byte(r.key))
		in.Text([]byte(label(r.at)))
		in.Int(int64(r.id))
		in.Text([]byte(r.item))
		in.Text([]byte(r.amount))
		in.End(tuple.Origin{})
	}
	k.check(k.bolt.Process(context.Background(), in.Take()))
}

// fire gives the bolt up to limit timers, and reports whether any was due.
func (k *task) fire(limit int) bool {
	due := slices.DeleteFunc(inOrder(k.timers), func(t component.Timer) bool { return t.At > k.watermark })
	if due = due[:min(limit, len(due))]; len(due) == 0 {
		return false
	}
	for _, t := range due {
		delete(k.timers, timer{t.At, string(t.Key)})
	}
	k.check(k.bolt.(component.Timed).Fire(context.Background(), due))
	return true
}

func (k *task) fireAll() {
	for due := true; due; {
		due = k.fire(100)
	}
}

// finish ends a run under --once, and starts the next.
func (k *task) finish() {
	k.fireAll()
	for finisher, more := k.bolt.(component.Finisher); more; k.checkpoint() {
		done, err := finisher.Finish(context.Background())
		k.check(err)
		more = !done
	}
	k.checkpoint()
}

// take returns what has been emitted on a stream, as JSON would give it.
func (k *task) take(stream int) (rows []object) {
	if stream >= len(k.outputs) {
		return nil
	}
	batch := k.outputs[stream].Take()
	for row := range batch.Len() {
		rows = append(rows, object{})
		for i, field := range k.plan.Outputs[stream].Fields {
			var value any
			text, err := tuple.AppendJSON(nil, batch.Value(row, i), tuple.Strict)
			k.check(cmp.Or(err, json.Unmarshal(text, &value)))
			rows[row][field] = value
		}
	}
	return rows
}

func (k *task) Now() time.Time                   { return time.Time{} }
func (k *task) Time() int64                      { return k.watermark }
func (k *task) Begin()                           {}
func (k *task) Observe(tuple.Origin, int64)      {}
func (k *task) Output(stream int) *tuple.Builder { return k.outputs[stream] }
func (k *task) Reject(letter component.Letter)   { k.letters = append(k.letters, letter) }
func (k *task) State() component.State           { return k }
func (k *task) SetTimer(t component.Timer)       { k.timers[timer{t.At, string(t.Key)}] = true }

// StoredTimers ignores its limit, which is far above what any test sets.
func (k *task) StoredTimers(after component.Timer, _ int) ([]component.Timer, error) {
	return slices.DeleteFunc(inOrder(k.committed.timers), func(t component.Timer) bool {
		return t.At < after.At || t.At == after.At && string(t.Key) <= string(after.Key)
	}), nil
}

// Get reuses one buffer, which Set spoils too, since its bytes need last only until the next call.
func (k *task) Get(key []byte) ([]byte, error) {
	clear(k.got)
	if k.got = append(k.got[:0], k.state[string(key)]...); len(k.got) == 0 {
		return nil, nil
	}
	return k.got, nil
}

func (k *task) Set(key, value []byte) error {
	if k.state[string(key)] = string(value); len(value) == 0 {
		delete(k.state, string(key))
	}
	k.written += len(key) + len(value)
	clear(k.got)
	return nil
}
