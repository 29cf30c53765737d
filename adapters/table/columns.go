package table

import (
	"slices"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/cell"
)

// A column is one of a table, and the field that it is written from or read into.
type column struct {
	hbase.Column
	field *option.Value // For a counter it may be a number instead.
	kind  cell.Type
}

func (c *column) name() string { return c.Family + ":" + c.Qualifier }

const columnsHint = `Write {"FAMILY": ["field", …]}, or {"FAMILY": {"qualifier": "field"}}.`

// familiesShape is that of an object of families, in which a qualifier is given a source.
func familiesShape(source option.Shape) option.Shape {
	return option.MapOf(option.Either(option.SomeNames(), option.MapOf(source))).Called("object")
}

var typesShape = option.MapOf(option.Shape{Kind: option.String, Choices: cell.Names, AnyCase: true})

// parseColumns reads an object of families. A family that is "*" becomes one Whole column, whose field has its name.
func parseColumns(plan *component.Plan, families *option.Value, allowNumbers bool) (columns []column) {
	for _, family := range families.Entries() {
		name := family.Key.Text
		if !familyName.MatchString(name) || len(name) > maxFamilyBytes {
			plan.Problem(family.Key, columnsHint, "a family's name cannot be empty, be over %d bytes, start with a dot, or have a colon or a slash", maxFamilyBytes)
		}
		if family.Value.Kind == option.String && family.Value.Text == "*" {
			columns = append(columns, column{Column: hbase.Column{Family: name, Whole: true}, field: family.Value.Part(name)})
			continue
		}
		for _, m := range family.Value.Entries() {
			if m.Value.Kind != option.String && (m.Value.Kind != option.Number || !allowNumbers) {
				plan.Problem(m.Value, columnsHint, "this must be the name of a field, not %s", m.Value)
				continue
			}
			columns = append(columns, column{Column: hbase.Column{Family: name, Qualifier: m.Key.Text}, field: m.Value})
		}
		if family.Value.Kind == option.Object {
			continue
		}
		fields, err := family.Value.Names()
		if err != nil {
			plan.Problem(family.Value, "", "family %s %v", family.Key, err)
		}
		for _, field := range fields {
			columns = append(columns, column{Column: hbase.Column{Family: name, Qualifier: field.Text}, field: field})
		}
	}
	return columns
}

// namesNoColumn tells an option that is empty from one whose problems have been reported.
func namesNoColumn(families *option.Value) bool {
	return !slices.ContainsFunc(families.Entries(), func(m option.Member) bool {
		return m.Value.Kind != option.List && m.Value.Kind != option.Object || len(m.Value.Items)+len(m.Value.Members) > 0
	})
}

// applyTypes gives columns the types of their fields.
func applyTypes(plan *component.Plan, types *option.Value, columns []column) {
	for _, m := range types.Entries() {
		kind, known := cell.Named(m.Value.Text)
		if !known {
			plan.Problem(m.Value, option.Suggest(m.Value.Text, "The types are", cell.Names), "there is no type %s", m.Value)
		}
		used := false
		for i := range columns {
			if columns[i].field.Text == m.Key.Text {
				columns[i].kind, used = kind, true
			}
		}
		if !used {
			plan.Problem(m.Key, option.Suggest(m.Key.Text, `The fields in "columns" are`, option.Texts(fieldsOf(columns))), "no column has the field %s", m.Key)
		}
	}
}

func fieldsOf(columns []column) (fields []*option.Value) {
	for _, c := range columns {
		fields = append(fields, c.field)
	}
	return fields
}

func namesOf(columns []column) (names []string) {
	for _, c := range columns {
		names = append(names, c.name())
	}
	return names
}

func familiesOf(columns []column) (families []string) {
	for _, c := range columns {
		if !slices.Contains(families, c.Family) {
			families = append(families, c.Family)
		}
	}
	return families
}
