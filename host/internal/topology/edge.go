package topology

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/expression"
	"github.com/topohost/topohost/host/option"
)

// An Edge is a bolt's subscription to a stream.
type Edge struct {
	From     *Node
	Stream   int // In From.Outputs.
	Grouping Grouping
	Key      []int // The positions of the fields that Fields, PartialKey and a custom grouping go by.
	Custom   func(tasks int) component.Chooser
	// Expression sees the stream's fields, and then the number of tasks.
	Expression *expression.Expression
	InCycle    bool
	Feedback   bool // It closes a cycle, so it carries no barriers and never blocks.
	// Crossing says how its tuples find their host in a cluster. It is empty if they stay in the process.
	Crossing Crossing
	// Locator has the positions of the fields whose key says which host has a tuple, if any do.
	Locator []int

	at, from, stream, grouping, source *option.Value
	fields                             []*option.Value
}

func (n *Node) resolveInputs() {
	for _, e := range n.Edges {
		input := n.resolveInput(e)
		if input.Grouping.Fields = option.Texts(e.fields); e.grouping != nil {
			input.Grouping.Name = e.grouping.Text
		}
		if !input.Unknown && slices.ContainsFunc(n.Inputs, func(other component.Input) bool { return other.String() == input.String() }) {
			n.Problem(e.at, "Remove one of them.", "it reads %s twice", input)
		}
		n.Inputs = append(n.Inputs, input)
	}
}

func (n *Node) resolveInput(e *Edge) component.Input {
	unknown := component.Input{Unknown: true}
	if e.From == nil || !e.From.planned {
		return unknown
	}
	at, wanted := e.from, component.DefaultStream
	if e.stream != nil {
		at, wanted = e.stream, e.stream.Text
	}
	var names []string
	streams := e.From.Outputs
	if streams == nil {
		streams = e.From.sketched
	}
	for i, stream := range streams {
		if stream.Name == wanted {
			e.Stream = i
			input := component.Input{From: e.From.Name, Stream: stream, FieldsHint: e.From.FieldsHint, Named: n.Named}
			if wanted == component.DefaultStream {
				input.Revises, input.Gathered = e.From.Revises, e.From.Gathered
			}
			return input
		}
		names = append(names, stream.Name)
	}
	switch {
	case len(names) > 0:
		n.Problem(at, option.Suggest(wanted, `Choose one with "stream"`, names), "%q has no stream %q", e.From.Name, wanted)
	case e.From.OutputsHint != "" || e.From.Tracks || !e.From.IsBuiltin():
		hint := cmp.Or(e.From.OutputsHint, fmt.Sprintf(`Name its fields: add "outputs": ["…"] to %q.`, e.From.Name))
		n.Problem(at, hint, "%q does not say what it emits", e.From.Name)
	default:
		n.Problem(at, fmt.Sprintf("Read the input of %q instead.", e.From.Name), "%q emits nothing", e.From.Name)
	}
	return unknown
}
