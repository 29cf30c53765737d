// Package schema turns the specs of a topology file and its components into a JSON Schema, for editors.
//
// The schema is meant to allow every file that loads. It refuses what a key or a value shows
// by itself; whether fields exist and options fit together is left to loading.
package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/topohost/topohost/host/internal/reference"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

type object = map[string]any

// Of returns the schema in draft 7, the newest that editors support in full.
func Of(outline topology.Outline) ([]byte, error) {
	root := place{}.object(outline.File)
	properties := propertiesOf(root)
	properties["$schema"] = object{"type": "string", "description": `The file that "topohost schema" printed, for editors.`}
	for _, o := range outline.File.Describe() {
		if role, holdsComponents := map[string]string{"spouts": "spout", "bolts": "bolt"}[o.Name]; holdsComponents {
			components := object{"type": "object", "additionalProperties": ref(role)}
			if o.Required {
				components["minProperties"] = 1
			}
			properties[o.Name] = describe(o, components)
		}
	}
	definitions := maps.Clone(lenient)
	definitions["spout"] = place{inSpout: true}.component(outline, outline.Spout)
	definitions["bolt"] = place{}.component(outline, outline.Bolt)
	maps.Copy(root, object{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "A topohost topology", "definitions": definitions,
		"allowComments": true, "allowTrailingCommas": true, // VS Code reads these.
	})

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(root)
	return out.Bytes(), err
}

// component returns the schema of a spout or a bolt. Conditions choose its kind, because with
// "oneOf" an editor would explain a mistake by whichever kind it happened to resemble.
func (p place) component(outline topology.Outline, common *option.Spec) object {
	kinds := slices.DeleteFunc(slices.Clone(outline.Kinds), func(k topology.Kind) bool {
		return p.inSpout && !k.IsSpout || !p.inSpout && !k.IsBolt
	})
	bodies, keys := map[string]object{"use": p.builtins(outline.Use, kinds)}, []string{"use"}
	for _, kind := range kinds {
		if kind.IsRuntime {
			bodies[kind.Name], keys = p.runtime(kind), append(keys, kind.Name)
		}
	}
	var chosen, cases []object
	undecided := object{} // Until there is a kind, only the keys that choose one are offered, but those of all are allowed.
	for _, key := range keys {
		own := propertiesOf(bodies[key])
		for _, shared := range common.Keys() {
			if own[shared] == nil {
				own[shared] = true
			}
		}
		if own[key] == nil {
			own[key] = object{}
		}
		for name := range own {
			undecided[name] = true
		}
		chosen, cases = append(chosen, has(key)), append(cases, object{"if": has(key), "then": bodies[key]})
	}
	for _, key := range keys {
		undecided[key] = propertiesOf(bodies[key])[key]
	}
	schema := p.object(common)
	schema["additionalProperties"] = true
	schema["allOf"] = append(cases, object{"if": anyOf(chosen...), "else": object{"properties": undecided, "additionalProperties": false, "anyOf": chosen}})
	return schema
}

// builtins returns the schema of a component with "use", whose value chooses that of "with".
func (p place) builtins(use *option.Spec, kinds []topology.Kind) object {
	var cases []object
	var names, summaries []string
	for _, kind := range kinds {
		if kind.IsRuntime {
			continue
		}
		names, summaries = append(names, kind.Name), append(summaries, kind.Summary)
		with, then := option.Shape{Kind: option.Object, Keys: kind.Options}, object{}
		required := p.needsKeys(with)
		if required {
			then = has("with")
		}
		then["properties"] = object{"with": p.option(option.Description{Doc: reference.Introduce(kind), Shape: with, Required: required})}
		condition := has("use")
		condition["properties"] = object{"use": object{"const": kind.Name}}
		cases = append(cases, object{"if": condition, "then": then})
	}
	body := p.object(use)
	if cases != nil {
		body["allOf"] = cases
	}
	for _, o := range use.Describe() {
		if o.Required = true; o.Name != "use" {
			delete(propertiesOf(body)[o.Name].(object), "description") // It would hide the built-in's own.
		} else if names == nil {
			propertiesOf(body)[o.Name] = object{"not": object{}}
		} else {
			propertiesOf(body)[o.Name] = describe(o, object{"enum": names, "enumDescriptions": summaries}, ref("variable"))
		}
	}
	return body
}

func (p place) runtime(kind topology.Kind) object {
	body := p.object(kind.Options)
	for _, o := range kind.Options.Describe() {
		if o.Name == kind.Name {
			o.Doc = reference.Introduce(kind) + "\n\n" + o.Doc
			propertiesOf(body)[o.Name] = p.option(o)
		} else if o.Name == "with" && !o.Required && p.needsKeys(o.Shape) {
			body["required"] = append(body["required"].([]string), o.Name)
		}
	}
	return body
}

// needsKeys reports whether a "with" of this shape has a required option, and so cannot be left out.
func (p place) needsKeys(with option.Shape) bool {
	keys := p.resolve(with).Keys
	return keys != nil && slices.ContainsFunc(keys.Describe(), func(o option.Description) bool { return o.Required })
}

func propertiesOf(schema object) object { return schema["properties"].(object) }

func has(key string) object { return object{"required": []string{key}} }

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

func anyOf(schemas ...object) object {
	var distinct []object
	for _, schema := range schemas {
		if !slices.ContainsFunc(distinct, func(other object) bool { return reflect.DeepEqual(schema, other) }) {
			distinct = append(distinct, schema)
		}
	}
	if len(distinct) == 1 {
		return maps.Clone(distinct[0])
	}
	return object{"anyOf": distinct}
}
