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

// Catalog returns every built-in and runtime. Its maps are new and not nil, so the caller can add to them.
func Catalog() component.Catalog {
	catalog := component.Catalog{
		Builtins: map[string]func() component.Definition{
			"files": files.NewSpout, "write": files.NewWriter, "table": table.New, "lookup": table.NewLookup, "email": email.New,
		},
		Sinks: map[string]func() component.Definition{},
		Runtimes: map[string]func() component.Definition{
			"python":  multilang.Python(),
			"script":  script.New,
			"ruby":    multilang.Ruby(),
			"plugin":  plugin.Runtime,
			"command": multilang.Command,
		},
		Groupings: map[string]func(tasks int) component.Chooser{},
	}
	kafka.Register(catalog)
	redis.Register(catalog)
	sql.Register(catalog)
	collect.Register(catalog)
	return catalog
}
