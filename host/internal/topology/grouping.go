package topology

import (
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

func (n *Node) resolveGroupings() {
	var firstKey []string
	for i, e := range n.Edges {
		whole := n.wholeKey(i)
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
	if e.Grouping, e.Key = Fields, positionsIn(input, key); len(key) == 0 {
		e.Grouping = Global
	}
}

// wholeKey returns the fields of the bolt's key, as one of its inputs names them.
func (n *Node) wholeKey(input int) []string {
	if n.KeyByInput != nil {
		return n.KeyByInput[input]
	}
	return n.Key
}

// positionsIn gives -1 for a field that the input lacks, which the bolt's Plan has reported.
func positionsIn(input component.Input, fields []string) (positions []int) {
	for _, field := range fields {
		positions = append(positions, slices.Index(input.Fields, field))
	}
	return positions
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

// compileGrouping checks that an edge has an expression just if its grouping needs one.
func (n *Node) compileGrouping(e *Edge, input component.Input) {
	switch needed := e.Grouping == Expression || e.Grouping == Index; {
	case needed && e.source != nil:
		e.Expression = expression.Compile(n.Reporter, e.source, input, "$tasks")
	case needed && e.at.Get("expression") == nil:
		n.Problem(e.grouping, `Add "expression": "…" beside it.`, "the grouping %s needs an expression to go by", e.grouping)
	case e.source != nil:
		n.Problem(e.source, `Use the grouping "expression" or "index", or remove it.`, "the grouping %s takes no expression", e.grouping)
	}
}
