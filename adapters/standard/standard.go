// Package standard lists everything that the topohost command can run, for programs that embed the host.
package standard

import (
	"github.com/topohost/topohost/adapters/collect"
	"github.com/topohost/topohost/adapters/email"
	"github.com/topohost/topohost/adapters/files"
	"github.com/topohost/topohost/adapters/kafka"
	"github.com/topohost/topohost/adapters/redis"
	"github.com/topohost/topohost/adapters/sql"
	"github.com/topohost/topohost/adapters/table"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang"
	"github.com/topohost/topohost/multilang/plugin"
	"github.com/topohost/topohost/multilang/script"
)

// Catalog returns a new catalog with every built-in and runtime, to which the caller may add.
func Catalog() component.Catalog {
	catalog := component.NewCatalog()
	multilang.Register(catalog)
	script.Register(catalog)
	plugin.Register(catalog)
	files.Register(catalog)
	table.Register(catalog)
	kafka.Register(catalog)
	redis.Register(catalog)
	sql.Register(catalog)
	collect.Register(catalog)
	email.Register(catalog)
	return catalog
}
