package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/expression"
	"github.com/topohost/topohost/host/option"
)

// A Grouping decides which of a bolt's tasks get a tuple.
type Grouping string

// Storm's groupings.
const (
	Shuffle        Grouping = "shuffle"
	Fields         Grouping = "fields"
	All            Grouping = "all"
	Global         Grouping = "global"
	None           Grouping = "none"
	Direct         Grouping = "direct"
	LocalOrShuffle Grouping = "local-or-shuffle"
	PartialKey     Grouping = "partial-key"
)

// Those of Trident's that Storm's lack.
const (
	BatchGlobal Grouping = "batch-global"
	Expression  Grouping = "expression" // The expression's value is a key.
	Index       Grouping = "index"      // The expression's value is the index of a task, or a list of them.
)

var groupings = []string{
	string(Shuffle), string(Fields), string(All), string(Global),
	string(None), string(Direct), string(LocalOrShuffle), string(PartialKey),
	string(BatchGlobal), string(Expression), string(Index),
}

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
	case e.From.OutputsHint != "" || e.From.Tracks || e.From.body.Get("use") == nil:
		hint := cmp.Or(e.From.OutputsHint, fmt.Sprintf(`Name its fields: add "outputs": ["…"] to %q.`, e.From.Name))
		n.Problem(at, hint, "%q does not say what it emits", e.From.Name)
	default:
		n.Problem(at, fmt.Sprintf("Read the input of %q instead.", e.From.Name), "%q emits nothing", e.From.Name)
	}
	return unknown
}

func (n *Node) resolveGroupings() {
	var firstKey []string
	for i, e := range n.Edges {
		whole := n.Key
		if n.KeyByInput != nil {
			whole = n.KeyByInput[i]
		}
		key := n.resolveGrouping(e, n.Inputs[i], whole)
		if i == 0 {
			firstKey = key
		}
		if !n.Keyed || n.Parallelism == 1 {
			continue
		}
		hint := `Leave the grouping out: the default keeps each key in one task.`
		outside := slices.IndexFunc(key, func(field string) bool { return !slices.Contains(whole, field) })
		if e.source != nil {
			hint = `Calculate the key in a "map" bolt before this one, and go by that field.`
		}
		if e.Grouping != Fields && e.Grouping != Global || outside >= 0 {
			n.Problem(e.at, hint, "this grouping would split the state of one key (%s) between %d tasks",
				strings.Join(whole, ", "), n.Parallelism)
		} else if n.Timing != nil || n.KeyByInput != nil {
			// A stored timer goes to the owner of its whole key, so the key's tuples must go there too.
			e.groupBy(whole, n.Inputs[i])
		} else if !slices.Equal(key, firstKey) {
			n.Problem(e.at, hint, "this input is grouped unlike the first, which would split the state of one key between tasks")
		}
	}
}

// resolveGrouping fills in an edge's defaults and returns the fields that it goes by.
func (n *Node) resolveGrouping(e *Edge, input component.Input, key []string) []string {
	switch {
	case e.grouping != nil:
		e.Grouping = Grouping(e.grouping.Text)
	case e.source != nil:
		e.Grouping = Expression
	case len(e.fields) > 0:
		e.Grouping = Fields
	case n.Keyed:
		e.groupBy(key, input)
		return key
	default:
		e.Grouping = Shuffle
	}
	n.compileGrouping(e, input)
	switch {
	case e.Custom != nil && len(e.fields) == 0:
		for field := range input.Fields {
			e.Key = append(e.Key, field)
		}
	case e.Grouping != Fields && e.Grouping != PartialKey && e.Custom == nil:
		if len(e.fields) > 0 {
			n.Problem(e.at.Get("fields"), `Use "grouping": "fields", or remove them.`, "a %s grouping takes no fields", e.Grouping)
		}
		return nil
	case len(e.fields) > 0:
		e.Key = input.Positions(n.Reporter, "it groups by", e.fields)
	case e.Grouping == PartialKey:
		e.Key = []int{0} // As in Storm.
	default:
		n.Problem(e.grouping, `Add "fields": ["…"] beside it.`, "a fields grouping needs fields to go by")
	}
	return option.Texts(e.fields)
}

// groupBy sends the tuples of each key to one task, and so all of them if it has no fields.
func (e *Edge) groupBy(key []string, input component.Input) {
	if e.Grouping, e.Key = Fields, nil; len(key) == 0 {
		e.Grouping = Global
	}
	for _, field := range key {
		e.Key = append(e.Key, slices.Index(input.Fields, field))
	}
}

// checkDirectStreams makes sure that a stream's tuples are all addressed to tasks, or none are.
func (l *loader) checkDirectStreams() {
	type stream struct {
		from  *Node
		index int
	}
	first := map[stream]*Edge{}
	for _, n := range l.Nodes {
		for i, e := range n.Edges {
			if n.Inputs[i].Unknown {
				continue
			}
			s := stream{e.From, e.Stream}
			if first[s] == nil {
				first[s] = e
			}
			if e.Grouping == Direct && !e.From.Addresses {
				n.Problem(e.grouping, "Choose another grouping.", "%q never names a task, so it cannot be read directly", e.From.Name)
			} else if (e.Grouping == Direct) != (first[s].Grouping == Direct) {
				n.Problem(e.at, "Emit on two streams, one for each.", "%s is read both with a direct grouping and without", n.Inputs[i])
			}
		}
	}
}
