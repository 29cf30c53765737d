package component

import "github.com/topohost/topohost/host/tuple"

// A Catalog holds the kinds of component that a topology may name.
type Catalog struct {
	// Builtins are named by "use". They declare the options inside "with".
	Builtins map[string]func() Definition
	// Sinks are built-in bolts that have the name of a spout in Builtins, but options of their own.
	Sinks map[string]func() Definition
	// Runtimes are named by a key of their own, such as "python". They declare
	// that key, "with", and any others that they add to a component.
	Runtimes map[string]func() Definition
	// Groupings are named by an input's "grouping". Each sending task gets a Chooser of its own.
	Groupings map[string]func(tasks int) Chooser
}

// NewCatalog returns an empty catalog that can be added to.
func NewCatalog() Catalog {
	return Catalog{
		Builtins: map[string]func() Definition{}, Sinks: map[string]func() Definition{}, Runtimes: map[string]func() Definition{},
		Groupings: map[string]func(tasks int) Chooser{},
	}
}

// A Chooser returns the indexes of the tasks that get a tuple. values are those of the input's "fields", or else all.
type Chooser func(values []tuple.Value) (tasks []int)
