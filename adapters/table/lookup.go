package table

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// NewLookup returns the definition of a bolt that adds cells of a row to each tuple.
func NewLookup() component.Definition { return new(lookup) }

// What becomes of a tuple whose row is missing.
const (
	missingNull   = "null"
	missingDrop   = "drop"
	missingReject = "reject"
)

type lookup struct {
	target
	row                 rowKey
	columnsGiven, types *option.Value
	missing             string
	cacheRows           int
	cacheTime           time.Duration

	columns []column
	keptAt  [][]int // The positions of the fields that pass through, by input.
}

func (*lookup) Manual() component.Manual {
	return component.Manual{
		Summary: "Adds the cells of a table's row to each tuple.", Page: "tables.md#lookup",
		Example: `{"inputs": ["orders"], "with": {"table": "users", "row": "{user}", "columns": {"INFO": ["age"], "TAGS": "*"}, "types": {"age": "int"}}}`,
	}
}

func (l *lookup) Declare(spec *option.Spec) {
	l.declareTarget(spec)
	l.row.declare(spec)
	spec.Object(&l.columnsGiven, "columns", `The columns to add from each family, such as {"INFO": ["name"]}.`).Required().Tolerate(nil).
		Shaped(familiesShape(option.AName())).
		More(`{"INFO": {"qualifier": "field"}} names the field. "*" takes a whole family, as a map in a field of its name. An absent cell is null.`)
	spec.Object(&l.types, "types", `The types of fields that are not stored as text, such as {"age": "int"}.`).Tolerate(nil).
		Shaped(typesShape).Otherwise("all text").More("A cell that is not of its [type](tables.md#types) is a dead letter.")
	spec.String(&l.missing, "missing", "What to do with a tuple that has no row.").
		OneOf(missingNull, missingDrop, missingReject).Default(missingNull).Tolerate(nil).
		More(`That is a row with none of the columns. "null" emits nulls, "drop" emits nothing, and "reject" makes a dead letter.`)
	spec.Int(&l.cacheRows, 0, 100_000_000, "cache", "How many rows each task remembers.").Tolerate(nil).
		More("Missing ones count too, and they take at most 256 MiB.")
	spec.Duration(&l.cacheTime, time.Millisecond, "cache_for", "How long a row is remembered.").Default("5m").Tolerate(nil)
}

func (l *lookup) Plan(plan *component.Plan) {
	l.planTarget(plan)
	l.row.plan(plan)
	known := slices.IndexFunc(plan.Inputs, func(in component.Input) bool { return !in.Unknown })
	if plan.OutputsUnknown = l.columnsGiven == nil || known < 0; l.columnsGiven == nil {
		return
	}
	if l.columns = parseColumns(plan, l.columnsGiven, false); namesNoColumn(l.columnsGiven) {
		plan.Problem(l.columnsGiven, columnsHint, "there are no columns")
	}
	if applyTypes(plan, l.types, l.columns); known < 0 {
		return
	}
	added := option.Texts(fieldsOf(l.columns))
	var kept []*option.Value
	for _, field := range plan.Inputs[known].Fields {
		if !slices.Contains(added, field) { // A column takes the place of a field with its name.
			kept = append(kept, plan.At.Part(field))
		}
	}
	l.keptAt = plan.Positions("it passes on", kept...)
	plan.Emit(append(option.Texts(kept), added...)...)
}

func (l *lookup) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	f, err := newFinder(l, task)
	if l.store != nil {
		err = cmp.Or(err, l.probe(ctx, need{read: familiesOf(l.columns)}))
	}
	return f, err
}
