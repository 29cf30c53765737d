package sql

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// A writer is the definition of the bolt "sql".
type writer struct {
	target
	mapping
	key     []*option.Value
	types   *option.Value
	unsound bool

	order    order
	inputs   []component.Input
	identity string
	log      *slog.Logger
	creators *creators
	outbox
}

func (*writer) Manual() component.Manual {
	return component.Manual{
		Summary: "Inserts or upserts rows in PostgreSQL, MySQL or SQLite.", Page: "sql.md#sql",
		Example: `{"inputs": ["orders"], "with": {"url": "sqlite:shop.db", "table": "orders", "key": ["id"], "create": true}}`,
	}
}

func (w *writer) Declare(spec *option.Spec) {
	w.declareTarget(spec)
	spec.Func("columns", `The fields to write, or {"column": "field"}.`, w.decode).Shaped(mappingShape).Tolerate(&w.unsound).
		Otherwise("every field, to the column of its name")
	spec.Names(&w.key, "key", "The columns that tell rows apart. A tuple then updates the row with its key, if there is one.").Tolerate(nil).
		Otherwise("every tuple is a new row").More("They must be those of the primary key, or of a unique index.")
	spec.Bool(&w.order.Create, "create", "Whether to make the table if it is missing.").Tolerate(&w.unsound).
		More("See [new tables](sql.md#new-tables).")
	spec.Object(&w.types, "types", `The types of a new table's columns, such as {"price": "decimal"}.`).Tolerate(nil).
		Shaped(option.MapOf(option.Words(kindNames...))).Otherwise("those of the first values")
	w.tls.Declare(spec)
}

// Prepare takes the run's log, because the outbox is called before any task is open.
func (w *writer) Prepare(_ context.Context, plan *component.Plan, _ int) bool {
	w.log = cmp.Or(plan.Start.Log, slog.Default()).With("component", fmt.Sprintf("bolt %q", plan.Name))
	return true
}

func (w *writer) Plan(plan *component.Plan) {
	w.planTarget(plan)
	w.inputs, w.identity = plan.Inputs, plan.Topology+"/"+plan.Name
	plan.Spreads = true
	if _, isFile := w.dialect.(*sqLite); isFile && plan.Clustered {
		plan.Warn(w.url, "Use PostgreSQL or MySQL.", "SQLite cannot be shared over a network, so this works only if all hosts are on one machine")
	}
	if w.unsound {
		return
	}
	m, known := w.mapping, true
	if m.columns == nil {
		m, known = everyField(plan)
	}
	if known && len(m.columns) == 0 {
		plan.Problem(plan.At, "", "its input has no fields to write")
	}
	w.checkNames(plan, m.columns...)
	plan.Positions("it writes", m.fields...)
	w.order.Columns, w.order.Fields = option.Texts(m.columns), option.Texts(m.fields)
	if known {
		w.planKey(plan)
		w.planTypes(plan)
	}
	if w.name != nil && w.dialect != nil {
		if w.order.Table = w.name.Text; w.order.Create {
			w.creators.Store(w, nil)
		}
	}
}

func everyField(plan *component.Plan) (m mapping, known bool) {
	for _, input := range plan.Inputs {
		known = known || !input.Unknown
		for _, field := range input.Fields {
			if !slices.Contains(option.Texts(m.fields), field) {
				m.fields = append(m.fields, plan.At.Part(field))
			}
		}
	}
	m.columns = m.fields
	return m, known
}

// position returns where a column is among those that are written, or reports that it is not.
func (w *writer) position(plan *component.Plan, column *option.Value) int {
	for _, input := range plan.Inputs {
		if w.columns == nil {
			input.Find(column.Text) // A file's header may then be spelt this way.
		}
	}
	at := slices.Index(w.order.Columns, column.Text)
	if at < 0 {
		plan.Problem(column, option.Suggest(column.Text, "It writes", w.order.Columns), "it writes no column %s", column)
	}
	return at
}

func (w *writer) planKey(plan *component.Plan) {
	w.order.Key = nil
	for _, column := range w.key {
		if at := w.position(plan, column); at >= 0 {
			w.order.Key = append(w.order.Key, at)
		}
	}
	plan.Keyed, plan.Key, plan.Accumulates = len(w.order.Key) > 0, pick(w.order.Fields, w.order.Key), len(w.key) == 0
	if at := slices.IndexFunc(plan.Inputs, func(in component.Input) bool { return in.Revises }); at >= 0 && len(w.key) == 0 {
		plan.Warn(plan.At, `To keep only the latest, give it a "key".`, "%s revises its results, and each revision becomes a row", plan.Inputs[at])
	}
}

func (w *writer) planTypes(plan *component.Plan) {
	if w.types != nil && !w.order.Create {
		plan.Problem(w.types, "The types of a table that exists are read from it.", `"types" has no effect without "create"`)
	}
	w.order.Kinds = make([]kind, len(w.order.Columns))
	for _, entry := range w.types.Entries() {
		at, named := w.position(plan, entry.Key), slices.Index(kindNames, entry.Value.Text)
		if named < 0 {
			plan.Problem(entry.Value, option.Suggest(entry.Value.Text, "The types are", kindNames), "there is no type %s", entry.Value)
		} else if at >= 0 {
			w.order.Kinds[at] = textKind + kind(named)
		}
	}
	for i, column := range w.order.Columns {
		sameButForCase := func(other string) bool { return strings.EqualFold(other, column) }
		if first := slices.IndexFunc(w.order.Columns, sameButForCase); first < i && w.order.Create {
			plan.Problem(plan.At, `Rename one with "columns".`, "a new table cannot have both %q and %q, which differ only in case", w.order.Columns[first], column)
		}
	}
}

// connect checks all that can be known before there is a row.
func (w *writer) connect(ctx context.Context) error {
	a := writing
	if w.order.Create {
		a = creating
	}
	return w.start(ctx, a, func(s *session) error {
		t, err := w.order.obtain(s, nil)
		if t != nil && err == nil {
			var l *layout
			if l, err = w.order.fit(t); err == nil {
				err = l.rehearse(s)
			}
		}
		if err != nil {
			return err
		}
		if w.ledger, err = openLedger(s, ledgerSchema(s.dialect, w.order.Table, t)); err != nil {
			return err
		}
		return w.ledger.rehearse(s)
	})
}

func (w *writer) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	const plenty = 2 << 20
	return &poster{posted.Bolt{Poster: posted.Poster{Task: task, Plenty: plenty}, Inputs: w.inputs}, w}, w.connect(ctx)
}

// A poster is one task. It stores tuples in the checkpoint.
type poster struct {
	posted.Bolt
	writer *writer
}

func (p *poster) Process(ctx context.Context, in tuple.Batch) error {
	defer p.Task.AfterCommit(func() { p.writer.settled = true })
	return p.Bolt.Process(ctx, in)
}
