package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/builtin"
	"github.com/topohost/topohost/host/internal/reference"
	"github.com/topohost/topohost/host/internal/schema"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

// Schema returns a JSON Schema of the topology files that a File with this catalog can load.
func Schema(catalog component.Catalog) ([]byte, error) {
	return schema.Of(topology.Describe(builtin.AddTo(catalog)))
}

// ListComponents returns the name and summary of each built-in and runtime, as text for width columns.
func ListComponents(catalog component.Catalog, width int) string {
	return reference.List(topology.Describe(builtin.AddTo(catalog)).Kinds, width)
}

// DescribeComponent returns the options and example of a built-in or runtime, as text for width columns. It fails if there is none of that name.
func DescribeComponent(catalog component.Catalog, name string, width int) (string, error) {
	outline := topology.Describe(builtin.AddTo(catalog))
	var names, found []string
	for _, kind := range outline.Kinds {
		if names = append(names, kind.Name); kind.Name == name {
			found = append(found, reference.Show(kind, outline, width))
		}
	}
	if found == nil {
		return "", fmt.Errorf("there is no built-in or runtime %q\n%s", name, option.Suggest(name, "There are", slices.Compact(names)))
	}
	return strings.Join(found, "\n"), nil
}
