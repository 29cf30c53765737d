package posted

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// appendTuples appends the tuples of in, which came from input. They are kept whole, so that one which is refused at delivery can become a dead letter.
//
// The data is msgpack values. A list names an input, its fields and a source. Tuples of those follow, each as
// its line and its values, and then there may be another list. So pieces can be joined, and outlast an edit.
func appendTuples(dst []byte, input *component.Input, in *tuple.Batch) []byte {
	for row := range in.Len() {
		origin := in.Origin(row)
		if row == 0 || origin.Source != in.Origin(row-1).Source {
			dst = appendHeading(dst, input, origin.Source)
		}
		dst = tuple.AppendInt(dst, origin.Line)
		for field := range input.Fields {
			dst = append(dst, in.Value(row, field)...)
		}
	}
	return dst
}

// headingValues is how many values of a heading come before the fields.
const headingValues = 6

func appendHeading(dst []byte, input *component.Input, source *tuple.Source) []byte {
	if source == nil {
		source = new(tuple.Source)
	}
	dst = tuple.AppendBool(tuple.AppendListHeader(dst, headingValues+len(input.Fields)), source.Replayed)
	for _, text := range []string{source.Spout, source.File, source.Place, input.From, input.Name} {
		dst = tuple.AppendText(dst, text)
	}
	for _, field := range input.Fields {
		dst = tuple.AppendText(dst, field)
	}
	return dst
}

// A Heading is what tuples that were posted together have in common.
type Heading struct {
	From string
	component.Stream
	source tuple.Source
}

// A Tuple is one that was posted.
type Tuple struct {
	*Heading
	Values []tuple.Value
	line   int64
}

// Parse returns the tuples in data, in order. They refer to it.
func Parse(data []byte) (tuples []Tuple) {
	var heading *Heading
	var room []tuple.Value
	for r := tuple.NewReader(data); r.Len() > 0 && r.Err() == nil; {
		if heading == nil || r.Peek() == tuple.List {
			heading = parseHeading(&r)
		}
		width := len(heading.Fields)
		if len(room) < width {
			room = make([]tuple.Value, 256*width)
		}
		t := Tuple{Heading: heading, Values: room[:width:width]}
		t.line, _ = r.Next().Int()
		for i := range t.Values {
			t.Values[i] = r.Next()
		}
		tuples, room = append(tuples, t), room[width:]
	}
	return tuples
}

func parseHeading(r *tuple.Reader) *Heading {
	h, values := new(Heading), r.Open(tuple.List)
	h.source.Replayed = r.Next().Bool()
	for _, text := range []*string{&h.source.Spout, &h.source.File, &h.source.Place, &h.From, &h.Name} {
		*text = string(r.Next().Content())
	}
	for range values - headingValues {
		h.Fields = append(h.Fields, string(r.Next().Content()))
	}
	return h
}

// Refusal returns the tuple as a part of component.Refused.
func (t Tuple) Refusal(cause string) component.Refusal {
	return component.Refusal{From: t.From, Stream: t.Stream, Values: t.Values, Origin: tuple.Origin{Source: &t.source, Line: t.line}, Cause: cause}
}
