package topology

import (
	"io"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// An Outline is what a topology file may hold, as loading declares it.
type Outline struct {
	File        *option.Spec
	Spout, Bolt *option.Spec // The keys that components of every kind have.
	Use         *option.Spec // Those that a built-in adds.
	Kinds       []Kind       // The built-ins and then the runtimes, each by name. A sink follows the spout of its name.
}

// A Kind is a built-in or a runtime.
type Kind struct {
	component.Manual
	Name            string
	IsRuntime       bool
	IsSpout, IsBolt bool
	// Options are inside "with" for a built-in, and keys of the component for a runtime.
	Options *option.Spec
}

// Describe returns the outline of the files that can be loaded with catalog. It starts nothing.
func Describe(catalog component.Catalog) Outline {
	o := Outline{File: new(option.Spec), Spout: new(option.Spec), Bolt: new(option.Spec), Use: new(option.Spec)}
	unused := new(*option.Value)
	new(loader).declare(o.File, unused, unused)
	for spec, isSpout := range map[*option.Spec]bool{o.Spout: true, o.Bolt: false} {
		n := Node{Plan: component.Plan{IsSpout: isSpout, Parallelism: 1}}
		n.declare(spec, catalog, unused, unused)
	}
	new(Node).declareUse(o.Use, unused)
	o.Kinds = append(describeKinds(catalog.Builtins, false), describeKinds(catalog.Sinks, false)...)
	slices.SortStableFunc(o.Kinds, func(a, b Kind) int { return strings.Compare(a.Name, b.Name) })
	o.Kinds = append(o.Kinds, describeKinds(catalog.Runtimes, true)...)
	return o
}

func describeKinds(creators map[string]func() component.Definition, areRuntimes bool) (kinds []Kind) {
	for _, name := range sortedKeys(creators) {
		if creators[name] == nil {
			continue
		}
		definition, kind := creators[name](), Kind{Name: name, IsRuntime: areRuntimes, Options: new(option.Spec)}
		definition.Declare(kind.Options)
		_, kind.IsSpout = definition.(component.SpoutDefinition)
		_, kind.IsBolt = definition.(component.BoltDefinition)
		if documented, ok := definition.(component.Documented); ok {
			kind.Manual = documented.Manual()
		}
		if closer, ok := definition.(io.Closer); ok {
			_ = closer.Close() // It has done no work that could be lost.
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

func configShape(topLevel bool) option.Shape {
	settings := component.DefaultSettings
	return option.ObjectOf(func(spec *option.Spec) { settings.Declare(spec, topLevel) })
}
