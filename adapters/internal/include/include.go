// Package include has the option "include" of a spout, which adds fields that say where a record is from.
package include

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// Choices are the fields that a spout can add.
type Choices []string

// Declare lists the option.
func (c Choices) Declare(spec *option.Spec, to *[]*option.Value, doc string) *option.Option {
	one := option.Words(c...)
	return spec.Names(to, "include", doc).Shaped(option.Either(option.Shape{Kind: option.List, Items: &one, Distinct: true}, one).Called("names"))
}

// Check returns the names that are among the choices, and reports the others.
func (c Choices) Check(plan *component.Plan, names []*option.Value) (known []*option.Value) {
	for _, name := range names {
		if slices.Contains(c, name.Text) {
			known = append(known, name)
		} else {
			plan.Problem(name, option.Suggest(name.Text, "It can include", c), "it cannot include %s", name)
		}
	}
	return known
}
