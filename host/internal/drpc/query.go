package drpc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/aggregate"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// What becomes of a tuple whose key has no state.
const (
	missingNull   = "null"
	missingDrop   = "drop"
	missingReject = "reject"
)

// stateField holds the whole state of a function's key.
const stateField = "state"

// NewQuery returns the definition of a bolt that adds another's state to each tuple.
func NewQuery() component.Definition { return new(query) }

type query struct {
	bolt        *option.Value
	key, fields []*option.Value
	missing     string

	target  *component.Plan
	layout  component.StateLayout
	keyAt   [][]int  // By input.
	results []string // All that the target has for a key, if it is a built-in.
	added   []string
	passed  carry.Fields
}

func (*query) Manual() component.Manual {
	return component.Manual{
		Summary: "Adds what another bolt has stored under a key to each tuple of a request.", Page: "drpc.md#query",
		Example: `{"inputs": ["calls"], "with": {"bolt": "totals", "key": ["args"]}}`,
	}
}

func (q *query) Declare(spec *option.Spec) {
	spec.Name(&q.bolt, "bolt", `The "count", "aggregate" or function whose state is read.`).Required()
	spec.Names(&q.key, "key", "The input fields that hold the key, in the order of that bolt's.").
		Otherwise(`those of the same names, or else the input's only field besides "return-info"`)
	spec.Names(&q.fields, "fields", "The results, or the members of a function's state, to add.").Otherwise(`all the results, or the whole "state"`)
	spec.String(&q.missing, "missing", "What to do with a tuple whose key has no state.").OneOf(missingNull, missingDrop, missingReject).Default(missingNull).
		More(`"null" emits nulls, but 0 for the count of a "count". "drop" emits nothing, and "reject" fails the request.`)
}

func (q *query) Target() *option.Value      { return q.bolt }
func (q *query) Aim(target *component.Plan) { q.target = target }

func (q *query) Plan(plan *component.Plan) {
	if plan.OutputsUnknown = q.target == nil; q.target == nil {
		return
	}
	q.layout, q.results, q.keyAt = q.target.StateLayout, nil, nil
	switch q.layout.Kind {
	case component.CountLayout, aggregate.Kind:
		q.results = q.target.Outputs[0].Fields[len(q.layout.Key):]
		q.added = q.results
	case component.FunctionLayout, component.MsgpackLayout:
		q.added = []string{stateField}
	default:
		plan.Problem(q.bolt, `It reads that of "count", "aggregate" and functions.`, "it cannot read the state of %s, which is %s", q.bolt, q.target.StateShape)
		plan.OutputsUnknown = true
		return
	}
	if q.fields != nil {
		q.added = option.Texts(q.fields)
	}
	for _, field := range q.fields {
		if q.results != nil && !slices.Contains(q.results, field.Text) {
			plan.Problem(field, option.Suggest(field.Text, "It has", q.results), "%s has no result %s", q.bolt, field)
		}
	}
	for _, input := range plan.Inputs {
		q.keyAt = append(q.keyAt, input.Positions(plan.Reporter, "its key takes", q.chooseKey(plan, input)))
	}
	q.passed = carry.Only(plan, slices.DeleteFunc(carry.All(plan).Names, func(field string) bool { return slices.Contains(q.added, field) }))
	plan.Emit(slices.Concat(q.added, q.passed.Names)...)
}

func (q *query) chooseKey(plan *component.Plan, input component.Input) (key []*option.Value) {
	wanted := q.layout.Key
	switch {
	case q.key != nil && len(q.key) == len(wanted):
		return q.key
	case q.key == nil && !slices.ContainsFunc(wanted, func(field string) bool { return !slices.Contains(input.Fields, field) }):
		for _, field := range wanted {
			key = append(key, q.bolt.Part(field))
		}
	case q.key == nil && len(wanted) == 1 && input.Lone() >= 0:
		key = append(key, q.bolt.Part(input.Fields[input.Lone()]))
	case !input.Unknown:
		plan.Problem(q.bolt, fmt.Sprintf(`Give "key" a field for each. %s emits: %s.`, input, strings.Join(input.Fields, ", ")),
			"the key of %s is [%s], and nothing says which fields hold it", q.bolt, strings.Join(wanted, ", "))
	}
	return key
}

func (q *query) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &querier{query: q, task: task.(request.Task)}, nil
}

type querier struct {
	*query
	task request.Task
}

// Process reads a whole batch from one checkpoint.
func (q *querier) Process(_ context.Context, in tuple.Batch) error {
	q.task.Durable(func(view store.View) {
		component.Steps(q.task, &in, func(row int) error { return q.answer(view, &in, row) })
	})
	return nil
}

func (q *querier) answer(view store.View, in *tuple.Batch, row int) error {
	var key []tuple.Value
	for _, field := range q.keyAt[in.Input] {
		key = append(key, in.Value(row, field))
	}
	states, err := inspect.Find(view, q.bolt.Text, q.layout, key)
	if err != nil {
		return err
	}
	var found [][]tuple.Value
	for _, state := range states {
		if values := q.read(state); values != nil {
			found = append(found, values)
		}
	}
	if found == nil && q.missing == missingReject {
		return fmt.Errorf("%s has no state for the key %v", q.bolt, key)
	} else if found == nil && q.missing == missingNull {
		found = append(found, q.absent())
	}
	for _, values := range found {
		out := q.task.Output(0)
		for _, v := range values {
			out.Value(v)
		}
		q.passed.Append(out, in, row)
		out.End(in.Origin(row))
	}
	return nil
}

func (q *querier) absent() (values []tuple.Value) {
	for _, field := range q.added {
		if q.layout.Kind == component.CountLayout && field == q.results[len(q.results)-1] {
			values = append(values, tuple.AppendInt(nil, 0))
		} else {
			values = append(values, tuple.NullValue)
		}
	}
	return values
}

// read returns the values that an entry adds, or nil if it is only a part of its bolt's bookkeeping.
func (q *querier) read(state tuple.Value) (values []tuple.Value) {
	if q.layout.Kind == component.FunctionLayout {
		state = inspect.FunctionState(state)
	}
	if q.results == nil && q.fields == nil {
		return []tuple.Value{state}
	}
	names, members := membersOf(state)
	if q.results != nil {
		if len(names) == 1 && (names[0] == "tuples_so_far" || names[0] == "leads_to_session_at") {
			return nil
		} else if len(members) > len(q.results) { // A window's end is stored, whether it is emitted or not.
			members = slices.Delete(members, 1, 2)
		}
		names = q.results[:min(len(members), len(q.results))] // "outputs" may have renamed them.
	}
	values = make([]tuple.Value, len(q.added))
	for i, field := range q.added {
		values[i] = tuple.NullValue
		if at := slices.Index(names, field); at >= 0 {
			values[i] = members[at]
		}
	}
	return values
}

func membersOf(state tuple.Value) (names []string, members []tuple.Value) {
	if state.Kind() != tuple.Map {
		return nil, nil
	}
	items, n := state.Items()
	for range n {
		if name, member := items.Next(), items.Next(); name.Kind() == tuple.Text {
			names, members = append(names, string(name.Content())), append(members, member)
		}
	}
	return names, members
}
