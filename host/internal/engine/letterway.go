package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
)

// A receiver is one input of a bolt.
type receiver struct {
	node  *node
	input int
}

// A way leads dead letters that are alike back to their bolt.
type way struct {
	like *store.Letter
	receiver
	fields  []int // For each that the input has now, where it is in a letter, or -1.
	source  *tuple.Source
	blocked string // Why there is no way.
}

// connect gives the feeder an output that reaches r as r's own producer does.
func (f *feeder) connect(r receiver) {
	edge, input, t := *r.node.Edges[r.input], r.node.Inputs[r.input], f.task
	edge.Stream, edge.InCycle, edge.Feedback = 0, false, false
	// These can choose several tasks. The others have had the tuple, or have letters of their own.
	if edge.Grouping == topology.All || edge.Grouping == topology.Index || edge.Custom != nil {
		edge.Grouping = topology.Direct
	}
	o := newOutputs([]component.Stream{input.Stream}, r.node.TaskIDs[input.From][0], t.tracking)
	o.room, o.meter = t.room, t.meter
	o.connect(&edge, r.input, r.node)
	f.streams[r] = len(t.streams)
	t.streams, t.all, t.lanes = append(t.streams, o.streams...), append(t.all, o.all...), append(t.lanes, o.lanes...)
}

// findWay sets s.way for a letter, or returns why it cannot be replayed.
func (s *letterScan) findWay(letter *store.Letter) (reason string) {
	if like := s.way.like; like == nil || like.Component != letter.Component || like.From != letter.From ||
		like.Stream != letter.Stream || like.Spout != letter.Spout || like.File != letter.File || like.Place != letter.Place ||
		!slices.Equal(like.Fields, letter.Fields) {
		s.way = way{like: letter, source: &tuple.Source{Spout: letter.Spout, File: letter.File, Place: letter.Place, Replayed: true}}
		s.way.blocked = s.way.find(s.engine.nodes)
	}
	return s.way.obstacle(letter)
}

// TupleOf returns a dead letter's tuple as its bolt would now get it, or why it cannot.
func TupleOf(planned []*topology.Node, letter *store.Letter) (in tuple.Batch, blocked string) {
	var nodes []*node
	for _, n := range planned {
		nodes = append(nodes, &node{Node: n})
	}
	w := way{like: letter, source: letter.Origin().Source}
	if w.blocked = w.find(nodes); w.obstacle(letter) != "" {
		return in, w.obstacle(letter)
	}
	return w.batch(letter), ""
}

func (w *way) batch(letter *store.Letter) tuple.Batch {
	builder := tuple.NewBuilder(len(w.fields))
	w.build(builder, letter)
	one := builder.Take()
	one.Input = w.input
	return one
}

func (w *way) obstacle(letter *store.Letter) string {
	if w.blocked == "" && strings.HasSuffix(letter.Cause, abridged) {
		return "only the start of a long field was kept"
	}
	return w.blocked
}

// build adds the letter's tuple, and returns its size.
func (w *way) build(builder *tuple.Builder, letter *store.Letter) (size int) {
	for _, at := range w.fields {
		if at < 0 {
			builder.Null()
		} else {
			builder.Value(letter.Values[at])
			size += len(letter.Values[at])
		}
	}
	builder.End(tuple.Origin{Source: w.source, Line: letter.Line})
	return size
}

func (w *way) find(nodes []*node) (blocked string) {
	letter := w.like
	at := slices.IndexFunc(nodes, func(n *node) bool { return n.Name == letter.Component })
	switch {
	case at < 0:
		return "the topology no longer has this component"
	case nodes[at].Requests:
		return "the component now takes requests"
	case nodes[at].IsSpout:
		return "a spout could not read the input; correct it and add it again"
	case letter.From == "":
		return "the failure was not that of an input tuple, but of a tick, a timer or the bolt's own output"
	}
	w.node = nodes[at]
	w.input = slices.IndexFunc(w.node.Inputs, func(in component.Input) bool { return in.From == letter.From && in.Name == letter.Stream })
	// A lone input with the same fields is taken for the old one under a new name, or with a bolt put in between.
	if w.input < 0 && len(w.node.Inputs) == 1 && len(without(w.node.Inputs[0].Fields, letter.Fields)) == 0 {
		w.input = 0
	}
	if w.input < 0 {
		return fmt.Sprintf("the bolt no longer reads %s", component.Input{From: letter.From, Stream: component.Stream{Name: letter.Stream}})
	}
	input := w.node.Inputs[w.input]
	added, dropped := without(input.Fields, letter.Fields), without(letter.Fields, input.Fields)
	if len(added) > 0 && len(dropped) > 0 { // They may have been renamed, and null would lose them.
		return fmt.Sprintf("%s emits %q where it emitted %q", input, added, dropped)
	}
	for _, field := range input.Grouping.Fields {
		if input.Grouping.Name == string(topology.Fields) && slices.Contains(added, field) {
			return fmt.Sprintf("the bolt is grouped by %q, which %s did not emit then", field, input)
		}
	}
	for _, field := range input.Fields {
		w.fields = append(w.fields, slices.Index(letter.Fields, field))
	}
	return ""
}

func without(fields, others []string) []string {
	return slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return slices.Contains(others, field) })
}
