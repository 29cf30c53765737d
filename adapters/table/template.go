package table

import (
	"fmt"
	"regexp"

	"github.com/topohost/topohost/host/tuple"
)

// A template is text with fields in it. Each field comes between two literals.
type template struct {
	literals []string
	fields   []string
}

var templateToken = regexp.MustCompile(`\{\{|\}\}|\{[^{}]+\}|[^{}]+|.`)

func parseTemplate(text string) (template, error) {
	t := template{literals: []string{""}}
	for _, token := range templateToken.FindAllString(text, -1) {
		switch last := &t.literals[len(t.literals)-1]; {
		case token == "{{" || token == "}}":
			*last += token[:1]
		case token == "{" || token == "}":
			return template{}, fmt.Errorf("%q has a %s that does not enclose a field's name", text, token)
		case token[0] == '{':
			t.fields, t.literals = append(t.fields, token[1:len(token)-1]), append(t.literals, "")
		default:
			*last += token
		}
	}
	return t, nil
}

// fill appends the template's text for one tuple, whose fields are at the given positions.
func (t *template) fill(dst []byte, in *tuple.Batch, row int, positions []int) (_ []byte, err error) {
	for i, position := range positions {
		v := in.Value(row, position)
		if v.Kind() == tuple.Null {
			return dst, fmt.Errorf("field %q is null", t.fields[i])
		}
		if dst, err = tuple.AppendPlain(append(dst, t.literals[i]...), v); err != nil {
			return dst, fmt.Errorf("field %q: %w", t.fields[i], err)
		}
	}
	return append(dst, t.literals[len(positions)]...), nil
}
