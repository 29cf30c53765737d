package table

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/topohost/topohost/host/cell"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// maxRowKeyBytes is HBase's limit, so that a local table can move there.
const maxRowKeyBytes = 32767

// A template makes row keys. It is text with fields in it, each of which comes between two literals.
type template struct {
	text *option.Value

	literals  []string
	fields    []string
	kinds     []cell.Type
	positions [][]int // Of the fields, by input.
}

func (t *template) declare(spec *option.Spec) {
	spec.Name(&t.text, "row", `The row key, with fields in braces, such as "{user}:{day}".`).Required().Tolerate(nil).
		More(`"{id:long}" gives a field a [type](tables.md#types). "{{" and "}}" are braces.`)
}

func (t *template) plan(plan *component.Plan) {
	if t.text == nil {
		return
	}
	if err := t.parse(t.text.Text); err != nil {
		t.fields = nil
		plan.Problem(t.text, `Write fields as {name}, and a brace itself as "{{" or "}}".`, "%v", err)
	} else if len(t.fields) == 0 {
		plan.Warn(t.text, fmt.Sprintf(`To use a field, put it in braces: "{%s}".`, t.text.Text), "every tuple goes to the one row %s", t.text)
	}
	var names []*option.Value
	for _, field := range t.fields {
		names = append(names, t.text.Part(field))
	}
	t.positions = plan.Positions("its row key has", names...)
}

var templateToken = regexp.MustCompile(`\{\{|\}\}|\{[^{}]+\}|[^{}]+|.`)

func (t *template) parse(text string) error {
	t.literals, t.fields, t.kinds = []string{""}, nil, nil
	for _, token := range templateToken.FindAllString(text, -1) {
		switch last := &t.literals[len(t.literals)-1]; {
		case token == "{{" || token == "}}":
			*last += token[:1]
		case token == "{" || token == "}":
			return fmt.Errorf("%q has a %s that does not enclose a field's name", text, token)
		case token[0] == '{':
			field, kind := token[1:len(token)-1], cell.Text
			if colon := strings.LastIndex(field, ":"); colon > 0 {
				if named, known := cell.Named(field[colon+1:]); known {
					field, kind = field[:colon], named
				}
			}
			t.fields, t.kinds, t.literals = append(t.fields, field), append(t.kinds, kind), append(t.literals, "")
		default:
			*last += token
		}
	}
	return nil
}

// fill returns one tuple's key, in buffer.
func (t *template) fill(buffer []byte, in *tuple.Batch, row int) (key []byte, err error) {
	key = buffer[:0]
	for i, position := range t.positions[in.Input] {
		v := in.Value(row, position)
		if v.Kind() == tuple.Null {
			return key, fmt.Errorf("the row key cannot be made: field %q is null", t.fields[i])
		}
		if key, err = t.kinds[i].Append(append(key, t.literals[i]...), v); err != nil {
			return key, fmt.Errorf("the row key cannot be made: field %q: %w", t.fields[i], err)
		}
	}
	if key = append(key, t.literals[len(t.fields)]...); len(key) == 0 {
		return key, errors.New("the row key is empty")
	} else if len(key) > maxRowKeyBytes {
		return key, fmt.Errorf("the row key has %d bytes, over the limit of %d", len(key), maxRowKeyBytes)
	}
	return key, nil
}
