package schema

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/topohost/topohost/host/internal/reference"
	"github.com/topohost/topohost/host/option"
)

// What the loader takes besides the plain spelling of a value. None has a type or a list of values that an editor would offer.
var lenient = object{
	"variable": object{"type": "string", "pattern": `(^|[^$])\$\{[A-Za-z_]\w*(:-[^}]*)?\}`},
	"unset":    object{"not": object{"type": []string{"string", "number", "boolean", "array", "object"}}},
	"whole":    object{"type": "string", "pattern": `^\s*[-+]?\d+\s*$`},
	"number":   object{"type": "string", "pattern": `^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`},
	"truth": anyOf(object{"type": "string", "pattern": `^\s*([01tTfF]|true|True|TRUE|false|False|FALSE)\s*$`},
		object{"type": "integer", "minimum": 0, "maximum": 1}),
}

// A place is where in the file a value stands, as far as shapes depend on that.
type place struct{ inSpout bool }

func (p place) resolve(shape option.Shape) option.Shape {
	if p.inSpout && shape.InSpout != nil {
		return *shape.InSpout
	}
	return shape
}

// object returns the schema of an object with the keys of spec.
func (p place) object(spec *option.Spec) object {
	properties, required := object{}, []string{}
	for _, o := range spec.Describe() {
		if properties[o.Name] = p.option(o); o.Required && !slices.Contains(required, o.Name) {
			required = append(required, o.Name)
		}
	}
	schema := object{"type": "object", "properties": properties, "required": required, "additionalProperties": spec.Open != nil}
	if prefix := spec.Reserved(); prefix != "" {
		known := slices.DeleteFunc(spec.Keys(), func(key string) bool { return !strings.HasPrefix(key, prefix) })
		schema["propertyNames"] = object{"if": object{"pattern": "^" + regexp.QuoteMeta(prefix)}, "then": object{"enum": known}}
	}
	return schema
}

func (p place) option(o option.Description) object { return describe(o, p.alternatives(o.Shape)...) }

// describe returns the schema of an option that takes any of the given values.
func describe(o option.Description, values ...object) object {
	if !o.Required {
		values = append(values, ref("unset")) // Null stands for leaving it out.
	}
	schema := anyOf(values...)
	if hover := reference.Hover(o); hover != "" {
		schema["description"] = hover
	}
	if o.Default != nil {
		schema["default"] = reference.Literal(o.Shape, *o.Default)
	}
	return schema
}

// alternatives starts with the plain spelling, since editors explain a mistake by the first of equal misfits.
func (p place) alternatives(shape option.Shape) (schemas []object) {
	switch shape = p.resolve(shape); {
	case len(shape.Choices) > 0:
		return choices(shape)
	case shape.Either != nil:
		for _, alternative := range shape.Either {
			schemas = append(schemas, p.alternatives(alternative)...)
		}
		return schemas
	}
	switch shape.Kind {
	case option.String:
		return text(shape)
	case option.Number:
		return number(shape)
	case option.Bool:
		return []object{{"type": "boolean"}, ref("truth"), ref("variable")}
	case option.List, option.Object:
		return []object{p.container(shape)}
	}
	return []object{{}}
}

func (p place) container(shape option.Shape) object {
	if shape.Keys != nil {
		return p.object(shape.Keys)
	}
	schema, items, least := object{"type": "object"}, "additionalProperties", "minProperties"
	if shape.Kind == option.List {
		schema, items, least = object{"type": "array"}, "items", "minItems"
	}
	if shape.Items != nil {
		schema[items] = anyOf(p.alternatives(*shape.Items)...)
	}
	if shape.Filled {
		schema[least] = 1
	}
	if shape.Distinct {
		schema["uniqueItems"] = true
	}
	return schema
}

func text(shape option.Shape) []object {
	schema := object{"type": "string"}
	if shape.Filled {
		schema["minLength"] = 1
	}
	if shape.Offers != nil {
		schema["examples"] = shape.Offers
	}
	if shape.Pattern == "" {
		return []object{schema}
	}
	if schema["pattern"] = shape.Pattern; shape.Offers != nil {
		schema["patternErrorMessage"] = `Write it like "` + strings.Join(shape.Offers, `" or "`) + `".`
	}
	return []object{schema, ref("variable")}
}

func number(shape option.Shape) []object {
	schema, spelled := object{"type": "number"}, ref("number")
	if shape.Whole {
		schema, spelled = object{"type": "integer"}, ref("whole")
	}
	if shape.Least != 0 || shape.Most != 0 {
		schema["minimum"], schema["maximum"] = shape.Least, shape.Most
	}
	return []object{schema, spelled, ref("variable")}
}

func choices(shape option.Shape) []object {
	var values []any
	var spellings []string
	for i, choice := range shape.Choices {
		if slices.Index(shape.Choices, choice) < i {
			continue
		}
		literal := reference.Literal(shape, choice)
		if values = append(values, literal); shape.AnyCase {
			spellings = append(spellings, inAnyCase(choice))
		} else if literal[0] != '"' {
			spellings = append(spellings, regexp.QuoteMeta(choice))
		}
	}
	schemas := []object{{"enum": values}, ref("variable")}
	if spellings != nil {
		schemas = append(schemas, object{"type": "string", "pattern": "^(" + strings.Join(spellings, "|") + ")$"})
	}
	return schemas
}

// inAnyCase spells out both cases, because a schema's patterns take no flags.
func inAnyCase(word string) (pattern string) {
	for _, r := range word {
		if lower, upper := unicode.ToLower(r), unicode.ToUpper(r); lower != upper {
			pattern += "[" + string(lower) + string(upper) + "]"
		} else {
			pattern += regexp.QuoteMeta(string(r))
		}
	}
	return pattern
}
