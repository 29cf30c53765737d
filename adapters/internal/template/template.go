// Package template makes text, such as a key, from the fields of a tuple: "{user}:{day}".
//
// "{{" and "}}" are braces, and "{id:long}" gives a field one of the types of package cell.
// How long the result may be, and whether it may be empty, is for its user to say.
package template

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/cell"
)

// A Template is text with fields in it, each of which comes between two literals.
type Template struct {
	Literals []string
	Fields   []string
	Kinds    []cell.Type // Of the fields.

	Positions [][]int // Of the fields, by input.
}

var token = regexp.MustCompile(`\{\{|\}\}|\{[^{}]+\}|[^{}]+|.`)

// Parse reads a template, which cannot be filled until it has found its fields with Locate.
func Parse(text string) (Template, error) {
	t := Template{Literals: []string{""}}
	for _, token := range token.FindAllString(text, -1) {
		switch last := &t.Literals[len(t.Literals)-1]; {
		case token == "{{" || token == "}}":
			*last += token[:1]
		case token == "{" || token == "}":
			return Template{}, fmt.Errorf("%q has a %s that does not enclose a field's name", text, token)
		case token[0] == '{':
			field, kind := token[1:len(token)-1], cell.Text
			if colon := strings.LastIndex(field, ":"); colon > 0 {
				if named, known := cell.Named(field[colon+1:]); known {
					field, kind = field[:colon], named
				}
			}
			t.Fields, t.Kinds, t.Literals = append(t.Fields, field), append(t.Kinds, kind), append(t.Literals, "")
		default:
			*last += token
		}
	}
	return t, nil
}

// Read is Parse for an option, and reports what is wrong. If text is not a template, the result has no fields and parsed is false.
func Read(plan *component.Plan, text *option.Value) (t Template, parsed bool) {
	t, err := Parse(text.Text)
	if err != nil {
		plan.Problem(text, `Write fields as {name}, and a brace itself as "{{" or "}}".`, "%v", err)
	}
	return t, err == nil
}

// Locate finds the fields in the inputs. One that is missing is reported at text, with verb saying what it was wanted for.
func (t *Template) Locate(plan *component.Plan, text *option.Value, verb string) {
	var names []*option.Value
	for _, field := range t.Fields {
		names = append(names, text.Part(field))
	}
	t.Positions = plan.Positions(verb, names...)
}

// Plan is Read and then Locate.
func Plan(plan *component.Plan, text *option.Value, verb string) (t Template, parsed bool) {
	t, parsed = Read(plan, text)
	t.Locate(plan, text, verb)
	return t, parsed
}

// Append appends the text for one tuple. A field that is null is an error.
func (t *Template) Append(dst []byte, in *tuple.Batch, row int) (_ []byte, err error) {
	for i, position := range t.Positions[in.Input] {
		v := in.Value(row, position)
		if v.Kind() == tuple.Null {
			return dst, fmt.Errorf("field %q is null", t.Fields[i])
		}
		if dst, err = t.Kinds[i].Append(append(dst, t.Literals[i]...), v); err != nil {
			return dst, fmt.Errorf("field %q: %w", t.Fields[i], err)
		}
	}
	return append(dst, t.Literals[len(t.Fields)]...), nil
}
