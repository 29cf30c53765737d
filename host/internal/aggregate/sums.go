package aggregate

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/option"
)

// Sums are the options that say what to work out, for a built-in that has no windows.
type Sums struct {
	Given    *option.Value
	notation notation
}

// Declare lists the options.
func (s *Sums) Declare(spec *option.Spec) {
	declareResults(spec, &s.Given)
	s.notation.declare(spec)
}

// Plan reads "results", which must have been given.
func (s *Sums) Plan(plan *component.Plan) *Results {
	r := &Results{notation: s.notation}
	r.plan(plan, s.Given, new(window.Options))
	return r
}

func declareResults(spec *option.Spec, to **option.Value) *option.Option {
	return spec.Object(to, "results", `The fields to emit, each with "count" or an object that has one [function](windows.md#aggregate).`).
		Hint(resultsDoc).Shaped(resultsShape())
}

func (f *notation) declare(spec *option.Spec) {
	spec.String(&f.point, "decimal", "What comes before a fraction, in numbers that are text.").OneOf(".", ",").Tolerate(nil).
		More("See [numbers](windows.md#numbers).")
	spec.String(&f.unit, "unit", `What may stand before or after numbers that are text, such as "$".`).Tolerate(nil)
}
