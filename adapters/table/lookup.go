package table

import (
	"context"

	"github.com/topohost/topohost/adapters/internal/lookup"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

type lookupDefinition struct {
	target
	lookup.Options
	row                 rowKey
	columnsGiven, types *option.Value

	columns []column
}

func (*lookupDefinition) Manual() component.Manual {
	return component.Manual{
		Summary: "Adds the cells of a table's row to each tuple.", Page: "tables.md#lookup",
		Example: `{"inputs": ["orders"], "with": {"table": "users", "row": "{user}", "columns": {"INFO": ["age"], "TAGS": "*"}, "types": {"age": "int"}}}`,
	}
}

func (l *lookupDefinition) Declare(spec *option.Spec) {
	l.declareTarget(spec)
	l.row.declare(spec)
	spec.Object(&l.columnsGiven, "columns", `The columns to add from each family, such as {"INFO": ["name"]}.`).Required().Tolerate(nil).
		Shaped(familiesShape(option.AName())).
		More(`{"INFO": {"qualifier": "field"}} names the field. "*" takes a whole family, as a map in a field of its name. An absent cell is null.`)
	spec.Object(&l.types, "types", `The types of fields that are not stored as text, such as {"age": "int"}.`).Tolerate(nil).
		Shaped(typesShape).Otherwise("all text").More("A cell that is not of its [type](tables.md#types) is a dead letter.")
	l.DeclareMissing(spec, "row", "That is a row with none of the columns.")
	l.DeclareCache(spec, "row")
}

func (l *lookupDefinition) Plan(plan *component.Plan) {
	l.planTarget(plan)
	l.row.plan(plan)
	if plan.OutputsUnknown = l.columnsGiven == nil; plan.OutputsUnknown {
		return
	}
	if l.columns = parseColumns(plan, l.columnsGiven, false); namesNoColumn(l.columnsGiven) {
		plan.Problem(l.columnsGiven, columnsHint, "there are no columns")
	}
	applyTypes(plan, l.types, l.columns)
	l.Options.Plan(plan, option.Texts(fieldsOf(l.columns)))
}

func (l *lookupDefinition) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	if l.store != nil {
		if err := l.probe(ctx, need{read: familiesOf(l.columns)}); err != nil {
			return nil, err
		}
	}
	return l.Open(task, finder{l, task})
}
