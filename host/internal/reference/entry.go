package reference

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

// A section is a list of options under a heading.
type section struct {
	title   string
	options []option.Description
}

// sections lists the options of a kind. A runtime's "with" gets sections of its own, if its keys are declared.
func sections(kind topology.Kind) []section {
	if !kind.IsRuntime {
		return []section{{`Options in "with"`, flatten("", kind.Options)}}
	}
	all := []section{{title: "Keys of the component"}}
	for _, o := range kind.Options.Describe() {
		all[0].options = append(all[0].options, o)
		switch with := o.Shape; {
		case o.Name != "with" || with.Keys == nil:
			all[0].options = append(all[0].options, nested(o.Name+".", o.Shape)...)
		case with.InSpout == nil:
			all = append(all, section{`Options in "with"`, nested("", with)})
		default:
			all = append(all, section{`A bolt's options in "with"`, nested("", with)}, section{`A spout's options in "with"`, nested("", *with.InSpout)})
		}
	}
	return all
}

// flatten lists options, each followed by those inside it, under names such as "rotate.size".
func flatten(prefix string, spec *option.Spec) (options []option.Description) {
	for _, o := range spec.Describe() {
		o.Name = prefix + o.Name
		options = append(append(options, o), nested(o.Name+".", o.Shape)...)
	}
	return options
}

func nested(prefix string, shape option.Shape) (options []option.Description) {
	switch {
	case shape.Keys != nil:
		return flatten(prefix, shape.Keys)
	case shape.Items != nil && shape.Kind == option.Object:
		return nested(prefix+"NAME.", *shape.Items)
	case shape.Items != nil:
		return nested(prefix, *shape.Items)
	}
	var lists [][]option.Description
	for _, alternative := range shape.Either {
		if list := nested(prefix, alternative); list != nil {
			lists = append(lists, list)
		}
	}
	for _, o := range slices.Concat(lists...) {
		named := func(other option.Description) bool { return other.Name == o.Name }
		if slices.ContainsFunc(lists, func(list []option.Description) bool { return !slices.ContainsFunc(list, named) }) {
			o.Required = false // Another alternative does without it.
		}
		if !slices.ContainsFunc(options, named) {
			options = append(options, o)
		}
	}
	return options
}

func role(kind topology.Kind) string {
	var roles []string
	if kind.IsSpout {
		roles = append(roles, "spout")
	}
	if kind.IsBolt {
		roles = append(roles, "bolt")
	}
	return either(roles)
}

// Introduce returns a kind's manual, for an editor to show.
func Introduce(kind topology.Kind) string {
	text := strings.TrimSpace(kind.Summary + " " + kind.Remarks)
	if kind.Example != "" {
		text += " For example: " + Example(kind)
	}
	return strings.TrimSpace(text)
}

// Example returns the whole component of a kind's example, or "".
func Example(kind topology.Kind) string {
	rest, isObject := strings.CutPrefix(strings.TrimSpace(kind.Example), "{")
	if kind.IsRuntime || !isObject {
		return kind.Example
	}
	if rest = strings.TrimSpace(rest); rest != "}" {
		rest = ", " + rest
	}
	return `{"use": ` + string(Literal(option.AName(), kind.Name)) + rest
}

// layOut gives each member of a JSON object a line, and so for the objects in it, where one line would pass width.
func layOut(text, indent string, width int) string {
	tree, err := hujson.Parse([]byte(text))
	object, isObject := tree.Value.(*hujson.Object)
	if err != nil || !isObject || len(text) <= width {
		return text
	}
	var lines []string
	for _, member := range object.Members {
		key := "  " + text[member.Name.StartOffset:member.Name.EndOffset] + ": "
		lines = append(lines, indent+key+layOut(text[member.Value.StartOffset:member.Value.EndOffset], indent+"  ", width-len(key)-1))
	}
	return "{\n" + strings.Join(lines, ",\n") + "\n" + indent + "}"
}
