// Package table is the built-in that writes rows to a table with HBase's data model.
//
// Local tables are part of the checkpoint, so they are exactly-once.
package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// maxRowKeyBytes is HBase's limit, so that a local table can move there.
const maxRowKeyBytes = 32767

// New returns the definition of a table bolt.
func New() component.Definition { return new(definition) }

type definition struct {
	store, table, row, columns *option.Value

	template    template
	columnNames []string
	rowAt       [][]int // By input, the positions of the template's fields.
	cellsAt     [][]int
}

func (d *definition) Declare(spec *option.Spec) {
	spec.Name(&d.store, "store", "Where the table is.").Default("local").OneOf("local").Tolerate(nil)
	spec.Name(&d.table, "table", "The table's name.").Required().Tolerate(nil)
	spec.Name(&d.row, "row", `The row key, with fields in braces, such as "{user}:{day}".`).Required().Tolerate(nil)
	spec.Object(&d.columns, "columns", `The fields to store in each family, such as {"INFO": ["name", "age"]}.`).Required().Tolerate(nil)
}

func (d *definition) Plan(plan *component.Plan) {
	if d.row != nil {
		d.planRow(plan)
	}
	if d.columns != nil {
		d.planColumns(plan)
	}
}

func (d *definition) planRow(plan *component.Plan) {
	var err error
	if d.template, err = parseTemplate(d.row.Text); err != nil {
		plan.Problem(d.row, `Write fields as {name}, and a brace itself as "{{" or "}}".`, "%v", err)
	}
	var rowFields []*option.Value
	for _, field := range d.template.fields {
		rowFields = append(rowFields, d.row.Part(field))
	}
	if len(rowFields) == 0 && err == nil {
		plan.Warn(d.row, fmt.Sprintf(`To use a field, put it in braces: "{%s}".`, d.row.Text), "every tuple goes to the one row %s", d.row)
	}
	d.rowAt = plan.Positions("its row key has", rowFields...)
	plan.Keyed, plan.Key = true, d.template.fields
}

func (d *definition) planColumns(plan *component.Plan) {
	var cellFields []*option.Value
	for _, family := range d.columns.Members {
		fields, err := family.Value.Names()
		if err != nil {
			plan.Problem(family.Value, "", "family %s %v", family.Key, err)
		}
		if name := family.Key.Text; name == "" || strings.Contains(name, ":") {
			plan.Problem(family.Key, `Write {"FAMILY": ["field", …]}.`, "a family's name cannot be empty or have a colon")
		}
		for _, field := range fields {
			cellFields, d.columnNames = append(cellFields, field), append(d.columnNames, family.Key.Text+":"+field.Text)
		}
	}
	if !slices.ContainsFunc(d.columns.Members, func(m option.Member) bool { return m.Value.Kind != option.List || len(m.Value.Items) > 0 }) {
		plan.Problem(d.columns, `Write {"FAMILY": ["field", …]}.`, "there are no columns")
	}
	d.cellsAt = plan.Positions("it stores", cellFields...)
}

func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	table, err := task.Table(d.table.Text, d.columnNames)
	return &bolt{definition: d, task: task, rows: table, cells: make([][]byte, len(d.columnNames))}, err
}

type bolt struct {
	*definition
	task component.Task
	rows component.Table

	key, texts []byte
	cells      [][]byte
}

func (b *bolt) Process(_ context.Context, in tuple.Batch) error {
	component.Steps(b.task, &in, func(row int) error { return b.put(&in, row) })
	return nil
}

func (b *bolt) put(in *tuple.Batch, row int) (err error) {
	if b.key, err = b.template.fill(b.key[:0], in, row, b.rowAt[in.Input]); err != nil {
		return fmt.Errorf("the row key cannot be made: %w", err)
	} else if len(b.key) == 0 {
		return errors.New("the row key is empty")
	} else if len(b.key) > maxRowKeyBytes {
		return fmt.Errorf("the row key has %d bytes, over the limit of %d", len(b.key), maxRowKeyBytes)
	}
	b.texts = b.texts[:0]
	for i, field := range b.cellsAt[in.Input] {
		switch v := in.Value(row, field); v.Kind() {
		case tuple.Text, tuple.Bytes:
			b.cells[i] = v.Content()
		case tuple.Null:
			b.cells[i] = nil
		default:
			start := len(b.texts)
			if b.texts, err = tuple.AppendPlain(b.texts, v); err != nil {
				return fmt.Errorf("column %s: %w", b.columnNames[i], err)
			}
			b.cells[i] = b.texts[start:]
		}
	}
	b.rows.Put(b.key, b.cells)
	return nil
}
