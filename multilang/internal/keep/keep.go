// Package keep reads the key "keep", which passes input fields around a subprocess.
package keep

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// Declare lists the key.
func Declare(spec *option.Spec, to **option.Value) {
	spec.Func("keep", `The input fields to put in front of the outputs, or "*" for all.`, func(v *option.Value) error {
		*to = v
		_, err := v.Names()
		return err
	}).Shaped(option.SomeNames())
}

// Plan returns the fields that go in front of outputs, and their positions in each input. keep may be nil.
func Plan(plan *component.Plan, keep *option.Value, outputs ...component.Stream) (fields []string, positions [][]int) {
	var names []*option.Value
	first := slices.IndexFunc(plan.Inputs, func(in component.Input) bool { return !in.Unknown })
	switch {
	case keep == nil:
	case plan.IsSpout:
		plan.Problem(keep, "", "a spout has no input fields to keep")
	case keep.Text != "*":
		names, _ = keep.Names()
	case first < 0:
		plan.OutputsUnknown = true
	default:
		// An output takes the place of an input field with its name.
		for _, field := range plan.Inputs[first].Fields {
			if !slices.ContainsFunc(outputs, func(s component.Stream) bool { return slices.Contains(s.Fields, field) }) {
				names = append(names, keep.Part(field))
			}
		}
	}
	return option.Texts(names), plan.Positions("it keeps", names...)
}
