package topology

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/expression"
	"github.com/topohost/topohost/host/option"
)

func (e *Edge) declare(spec *option.Spec, custom map[string]func(int) component.Chooser) {
	spec.Name(&e.from, "from", "The component to read.").Required()
	spec.Name(&e.stream, "stream", "Which of its streams to read.").Otherwise(`"default"`)
	spec.Name(&e.grouping, "grouping", "How tuples are shared among the tasks.").
		OneOf(slices.Concat(groupings, sortedKeys(custom))...).Otherwise("[by the bolt's key, or shuffle](topology.md#inputs-and-groupings)")
	spec.Names(&e.fields, "fields", "The fields that the grouping goes by.")
	expression.Declare(spec, &e.source, "expression", "What the groupings expression and index go by.")
}

func (n *Node) decodeInputs(inputs *option.Value, custom map[string]func(int) component.Chooser) {
	if inputs == nil {
		return
	}
	items := []*option.Value{inputs}
	if inputs.Kind == option.List {
		items = inputs.Items
	}
	if len(items) == 0 {
		n.Problem(inputs, "List the components that it reads.", "it has no inputs")
	}
	for _, item := range items {
		e := &Edge{at: item}
		switch item.Kind {
		case option.String:
			e.from = item
		case option.Object:
			var spec option.Spec
			e.declare(&spec, custom)
			if spec.Decode(n.Reporter, item, item); e.grouping != nil {
				e.Custom = n.findCustom(e.grouping, custom)
			}
		default:
			n.Problem(item, `An input is a component's name, or {"from": NAME, …}.`, "%s is not an input", item)
		}
		n.Edges = append(n.Edges, e)
	}
}

// findCustom returns nil for one of the host's own groupings.
func (n *Node) findCustom(name *option.Value, custom map[string]func(int) component.Chooser) func(int) component.Chooser {
	create, listed := custom[name.Text]
	if listed && slices.Contains(groupings, name.Text) {
		n.Problem(name, "Register it under another name.", "the catalog cannot replace the grouping %s", name)
		return nil
	} else if listed && create == nil {
		n.Problem(name, "", "the catalog's grouping %s is nil", name)
	}
	return create
}
