package message

import (
	"fmt"
	"slices"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// An Encoding is a sink's options "value" and "format".
type Encoding struct {
	value, formatGiven *option.Value
	format             string

	inputs []layout
}

// A layout is what a payload takes from the tuples of one input.
type layout struct {
	fields    []string
	positions []int
	isObject  bool
}

// Declare lists the options.
func (e *Encoding) Declare(spec *option.Spec) {
	e.format = Text // A Default would be noted as given.
	spec.Any(&e.value, "value", "The field to send, or a list of fields to send as a JSON object.").Shaped(option.SomeNames()).
		Otherwise("a lone field, or else an object of all")
	spec.String(&e.format, "format", "How a single field is written.").OneOf(Text, Bytes, JSON).Note(&e.formatGiven).
		More(`"text" and "bytes" both send text and bytes as they are, and other values as JSON. "json" puts text in quotes too.`)
}

// Given returns the options as the file has them, or nil.
func (e *Encoding) Given() (value, format *option.Value) { return e.value, e.formatGiven }

// Plan finds the fields in each input.
func (e *Encoding) Plan(plan *component.Plan) {
	var names []*option.Value
	if e.value != nil {
		var err error
		if names, err = e.value.Names(); err != nil {
			plan.Problem(e.value, "", `"value" %v`, err)
		} else if len(names) == 0 {
			plan.Problem(e.value, "Leave it out to send every field.", `"value" names no field`)
		}
	}
	e.inputs = nil
	for _, input := range plan.Inputs {
		l := layout{fields: input.Fields, isObject: len(input.Fields) != 1}
		for i := range input.Fields {
			l.positions = append(l.positions, i)
		}
		if e.value != nil {
			l = layout{option.Texts(names), input.Positions(plan.Reporter, "it sends", names), e.value.Kind == option.List}
		}
		e.inputs = append(e.inputs, l)
	}
}

// An Encoder is for one goroutine.
type Encoder struct {
	*Encoding
	objects []*encode.Encoder // By input.
	row     []tuple.Value
}

// NewEncoder comes after Plan.
func (e *Encoding) NewEncoder() *Encoder {
	encoder := &Encoder{Encoding: e}
	for _, l := range e.inputs {
		encoder.objects = append(encoder.objects, encode.NewEncoder(encode.Format{Kind: encode.JSONL, Columns: slices.Clone(l.fields)}))
	}
	return encoder
}

// IsNull reports whether the payload of a tuple is a single field that is null.
func (e *Encoder) IsNull(in *tuple.Batch, row int) bool {
	l := &e.inputs[in.Input]
	return !l.isObject && in.Value(row, l.positions[0]).Kind() == tuple.Null
}

// Append appends the payload of one tuple. If it fails, dst comes back as it was.
func (e *Encoder) Append(dst []byte, in *tuple.Batch, row int) (payload []byte, err error) {
	l := &e.inputs[in.Input]
	if l.isObject {
		e.row = e.row[:0]
		for _, at := range l.positions {
			e.row = append(e.row, in.Value(row, at))
		}
		if payload, err = e.objects[in.Input].AppendRow(dst, e.row); err != nil {
			return dst, err
		}
		return payload[:len(payload)-len("\n")], nil
	}
	if v := in.Value(row, l.positions[0]); e.format == JSON {
		payload, err = tuple.AppendJSON(dst, v, tuple.Strict)
	} else {
		payload, err = tuple.AppendPlain(dst, v)
	}
	if err != nil {
		return dst, fmt.Errorf("field %q: %w", l.fields[0], err)
	}
	return payload, nil
}
