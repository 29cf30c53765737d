// Package builtin lists the built-ins that need nothing outside the host.
package builtin

import (
	"maps"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/aggregate"
	"github.com/topohost/topohost/host/internal/cep"
	"github.com/topohost/topohost/host/internal/count"
	"github.com/topohost/topohost/host/internal/dedupe"
	"github.com/topohost/topohost/host/internal/drpc"
	"github.com/topohost/topohost/host/internal/gather"
	"github.com/topohost/topohost/host/internal/join"
	"github.com/topohost/topohost/host/internal/split"
	"github.com/topohost/topohost/host/internal/transform"
)

// AddTo returns catalog with those of them whose names it has not taken.
func AddTo(catalog component.Catalog) component.Catalog {
	builtins := map[string]func() component.Definition{
		"aggregate": aggregate.New,
		"cep":       cep.New,
		"collect":   drpc.NewCollect,
		"count":     count.New,
		"drpc":      drpc.NewSpout,
		"query":     drpc.NewQuery,
		"return":    drpc.NewReturn,
		"filter":    transform.NewFilter,
		"dedupe":    dedupe.New,
		"join":      join.New,
		"log":       transform.NewLog,
		"map":       transform.NewMap,
		"split":     split.New,
		"window":    gather.New,
	}
	maps.Copy(builtins, catalog.Builtins)
	catalog.Builtins = builtins
	return catalog
}
