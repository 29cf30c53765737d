// Package carry passes fields of a bolt's inputs on to its output.
package carry

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// Fields are some fields, and where each input has them. A tuple that lacks one gets null.
type Fields struct {
	Names []string

	at    [][]int // By input.
	whole []bool  // By input: it has just these fields, in this order.
}

// All returns the fields of all the inputs. If no input is known, it marks the plan's outputs as unknown too.
func All(plan *component.Plan) Fields {
	plan.OutputsUnknown = plan.OutputsUnknown || firstKnown(plan) < 0
	return Union(plan)
}

// Union is All for a stream that no other depends on, and so marks nothing.
func Union(plan *component.Plan) Fields {
	var names []string
	for _, input := range plan.Inputs {
		for _, field := range input.Fields {
			if !slices.Contains(names, field) {
				names = append(names, field)
			}
		}
	}
	return Only(plan, names)
}

// Besides returns the fields of the first input that is known, but for some, as if the topology had
// listed them. If no input is known, it marks the plan's outputs as unknown too.
func Besides(plan *component.Plan, left []string) (fields []*option.Value) {
	known := firstKnown(plan)
	if known < 0 {
		plan.OutputsUnknown = true
		return nil
	}
	for _, field := range plan.Inputs[known].Fields {
		if !slices.Contains(left, field) {
			fields = append(fields, plan.At.Part(field))
		}
	}
	return fields
}

func firstKnown(plan *component.Plan) int {
	return slices.IndexFunc(plan.Inputs, func(input component.Input) bool { return !input.Unknown })
}

// Only returns the named fields.
func Only(plan *component.Plan, names []string) Fields {
	f := Fields{Names: names}
	for _, input := range plan.Inputs {
		at := make([]int, len(names))
		for i, name := range names {
			at[i] = slices.Index(input.Fields, name)
		}
		f.at, f.whole = append(f.at, at), append(f.whole, slices.Equal(input.Fields, names))
	}
	return f
}

// Named is Only for fields that every input must have. verb says what they are wanted for.
func Named(plan *component.Plan, verb string, names []*option.Value) Fields {
	plan.Positions(verb, names...)
	return Only(plan, option.Texts(names))
}

// Emit makes the output these fields, and then any that the bolt adds.
func (f *Fields) Emit(plan *component.Plan, added ...string) {
	plan.Emit(slices.Concat(f.Names, added)...)
	plan.Carried = f.Names
}

// Revises reports whether any input does.
func Revises(plan *component.Plan) bool {
	return slices.ContainsFunc(plan.Inputs, func(input component.Input) bool { return input.Revises })
}

// Value returns the nth of the fields.
func (f *Fields) Value(in *tuple.Batch, row, nth int) tuple.Value {
	if at := f.at[in.Input][nth]; at >= 0 {
		return in.Value(row, at)
	}
	return tuple.NullValue
}

// Append starts a tuple with the fields of one of in.
func (f *Fields) Append(out *tuple.Builder, in *tuple.Batch, row int) {
	for nth := range f.Names {
		out.Value(f.Value(in, row, nth))
	}
}

// Copy emits the tuples between rows start and end.
func (f *Fields) Copy(out *tuple.Builder, in *tuple.Batch, start, end int) {
	if f.whole[in.Input] {
		out.Copy(in, start, end)
		return
	}
	for row := start; row < end; row++ {
		f.Append(out, in, row)
		out.End(in.Origin(row))
	}
}
