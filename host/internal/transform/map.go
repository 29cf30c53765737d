package transform

import (
	"context"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/internal/expression"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// NewMap returns the definition of a map bolt.
func NewMap() component.Definition { return new(mapping) }

type mapping struct {
	set, rename *option.Value
	keep, drop  []*option.Value
	unsound     [4]bool

	inputs      carry.Fields
	columns     []column
	expressions [][]*expression.Expression // By input, then as in "set".
}

// A column is a field of the output: the nth of the inputs', or else of those that are set.
type column struct {
	name  string
	isSet bool
	nth   int
}

func (*mapping) Manual() component.Manual {
	return component.Manual{
		Summary: "Adds, replaces, renames, keeps and drops fields.", Page: "transforms.md#map",
		Example: `{"inputs": ["orders"], "with": {"set": {"tax": "amount * 0.2"}, "rename": {"at": "placed"}, "drop": ["user"]}}`,
	}
}

func (m *mapping) Declare(spec *option.Spec) {
	spec.Object(&m.set, "set", `Fields to add or replace, such as {"total": "price * quantity"}.`).Tolerate(&m.unsound[0]).
		Shaped(option.MapOf(expression.Shape())).More("Each [expression](expressions.md) sees those set before it. New fields go last.")
	spec.Object(&m.rename, "rename", `New names for fields, such as {"Order Date": "day"}.`).Tolerate(&m.unsound[1]).
		Shaped(option.MapOf(option.AName()))
	spec.Names(&m.keep, "keep", "The only fields to emit, in order, besides those that are set or renamed.").Tolerate(&m.unsound[2]).
		More("Any such that it does not name go last.")
	spec.Names(&m.drop, "drop", "Fields to leave out.").Tolerate(&m.unsound[3])
}

func (m *mapping) Plan(plan *component.Plan) {
	m.inputs, m.columns, m.expressions = carry.All(plan), nil, nil
	m.compile(plan)
	if plan.OutputsUnknown = plan.OutputsUnknown || slices.Contains(m.unsound[:], true); plan.OutputsUnknown {
		return
	}
	if m.set == nil && m.rename == nil && m.keep == nil && m.drop == nil && plan.Declared == nil {
		plan.Problem(plan.At, `Give it "set", "rename", "keep" or "drop" under "with".`, "it would change nothing")
	}
	for nth, name := range m.inputs.Names {
		m.columns = append(m.columns, column{name: name, nth: nth})
	}
	var changed []string
	for nth, member := range m.set.Entries() {
		c := column{member.Key.Text, true, nth}
		if at := m.index(c.name); at >= 0 {
			m.columns[at] = c
		} else {
			m.columns = append(m.columns, c)
		}
		changed = append(changed, c.name)
	}
	m.choose(plan, append(changed, m.renameColumns(plan)...))
	if len(m.columns) == 0 && !plan.OutputsUnknown {
		plan.Problem(plan.At, "Keep or set at least one.", "it would emit no fields")
	}
	plan.Revises = carry.Revises(plan)
	plan.Emit(m.names()...)
	plan.Carried = make([]string, len(m.columns))
	for i, c := range m.columns {
		if !c.isSet {
			plan.Carried[i] = m.inputs.Names[c.nth]
		}
	}
}

// compile lets each expression see the fields that were set before it.
func (m *mapping) compile(plan *component.Plan) {
	for _, input := range plan.Inputs {
		var compiled []*expression.Expression
		var set []string
		for _, member := range m.set.Entries() {
			if member.Key.Text == "" {
				plan.Problem(member.Key, "", "a field needs a name")
			}
			compiled = append(compiled, expression.Compile(plan.Reporter, member.Value, input, set...))
			set = append(set, member.Key.Text)
		}
		m.expressions = append(m.expressions, compiled)
	}
}

func (m *mapping) names() (names []string) {
	for _, c := range m.columns {
		names = append(names, c.name)
	}
	return names
}

func (m *mapping) index(name string) int {
	return slices.IndexFunc(m.columns, func(c column) bool { return c.name == name })
}

// find returns the position of a column, or reports that there is none and returns -1.
func (m *mapping) find(plan *component.Plan, verb string, name *option.Value) int {
	at := m.index(name.Text)
	if at < 0 || verb != "drops" && !m.columns[at].isSet && m.inputs.Names[m.columns[at].nth] == name.Text {
		for _, input := range plan.Inputs {
			input.Find(name.Text) // A spout must have it, if under another spelling.
		}
	}
	if at < 0 {
		plan.OutputsUnknown = true
		plan.Problem(name, option.Suggest(name.Text, "By then the fields are", m.names()), "it %s field %s, which it does not have", verb, name)
	}
	return at
}

// renameColumns renames them all at once, so that two can swap names, and returns the new names.
func (m *mapping) renameColumns(plan *component.Plan) (names []string) {
	renamed := slices.Clone(m.columns)
	for _, member := range m.rename.Entries() {
		if at := m.find(plan, "renames", member.Key); member.Value.Kind != option.String || member.Value.Text == "" {
			plan.Problem(member.Value, "", "the new name of %s must be text that is not empty, not %s", member.Key, member.Value)
		} else if at >= 0 {
			renamed[at].name, names = member.Value.Text, append(names, member.Value.Text)
		}
	}
	m.columns = renamed
	return names
}

func (m *mapping) choose(plan *component.Plan, changed []string) {
	for _, name := range m.drop {
		m.find(plan, "drops", name)
	}
	if m.keep != nil {
		var kept []column
		for _, name := range m.keep {
			if at := m.find(plan, "keeps", name); at >= 0 {
				kept = append(kept, m.columns[at])
			}
		}
		for _, c := range m.columns {
			if slices.Contains(changed, c.name) && !slices.Contains(kept, c) {
				kept = append(kept, c)
			}
		}
		m.columns = kept
	}
	m.columns = slices.DeleteFunc(m.columns, func(c column) bool { return slices.Contains(option.Texts(m.drop), c.name) })
}

func (m *mapping) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	b := &mapBolt{mapping: m, task: task, results: make([]tuple.Value, len(m.set.Entries()))}
	for _, compiled := range m.expressions {
		b.own = append(b.own, clones(compiled))
	}
	return b, nil
}

type mapBolt struct {
	*mapping
	task    component.Task
	own     [][]*expression.Expression
	results []tuple.Value
}

func (b *mapBolt) Process(ctx context.Context, in tuple.Batch) error {
	return carry.Steps(ctx, b.task, &in, func(out *tuple.Builder, row int) (err error) {
		for nth, e := range b.own[in.Input] {
			e.Load(&in, row, b.results)
			if b.results[nth], err = e.Append(b.results[nth][:0]); err != nil {
				return fmt.Errorf("cannot set %s to %w", b.set.Members[nth].Key, err)
			}
		}
		for _, c := range b.columns {
			if c.isSet {
				out.Value(b.results[c.nth])
			} else {
				out.Value(b.inputs.Value(&in, row, c.nth))
			}
		}
		out.End(in.Origin(row))
		return nil
	})
}
