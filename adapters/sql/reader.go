package sql

import (
	"context"
	"slices"

	"github.com/topohost/topohost/adapters/internal/lookup"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// A reader is the definition of the bolt "sql-lookup".
type reader struct {
	target
	lookup.Options
	key, added mapping

	keyAt    [][]int // The positions of the key's fields, by input.
	creators *creators
}

func (*reader) Manual() component.Manual {
	return component.Manual{
		Summary: "Adds the columns of a row in PostgreSQL, MySQL or SQLite to each tuple.", Page: "sql.md#sql-lookup",
		Example: `{"inputs": ["orders"], "with": {"url": "sqlite:shop.db", "table": "shops", "key": {"name": "shop"}, "columns": ["city"]}}`,
	}
}

func (r *reader) Declare(spec *option.Spec) {
	r.declareTarget(spec)
	spec.Func("key", `The columns that must equal the fields of their names, or {"column": "field"}.`, r.key.decode).
		Required().Shaped(mappingShape).Tolerate(nil)
	spec.Func("columns", `The columns to add, or {"column": "field"}.`, r.added.decode).Required().Shaped(mappingShape).Tolerate(nil).
		More("Each takes the place of a field with its name.")
	r.DeclareMissing(spec, "row", "A key with a null has none.")
	r.DeclareCache(spec, "row")
	r.tls.Declare(spec)
}

func (r *reader) Plan(plan *component.Plan) {
	r.planTarget(plan)
	r.keyAt = plan.Positions("it looks up", r.key.fields...)
	if plan.OutputsUnknown = len(r.added.fields) == 0; plan.OutputsUnknown {
		return
	}
	fields := option.Texts(r.added.fields)
	for i, field := range r.added.fields {
		if slices.Index(fields, field.Text) < i {
			plan.Problem(field, "", "two columns go to the field %s", field)
		}
	}
	r.Options.Plan(plan, fields)
}

func (r *reader) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	a := reading
	if r.creators.include(&r.target) {
		a = creating
	}
	if err := r.start(ctx, a, (&finder{reader: r}).rehearse); err != nil {
		return nil, err
	}
	return r.Open(task, &finder{reader: r})
}
