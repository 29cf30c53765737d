package host_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/topohost/topohost/adapters/files"
	"github.com/topohost/topohost/adapters/table"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
)

// This runs a topology that counts the lines of a file into a table. It links only the two connectors that it needs.
func Example() {
	catalog := component.NewCatalog()
	files.Register(catalog)
	table.Register(catalog)

	stateDir, err := os.MkdirTemp("", "fruit")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(stateDir)

	ctx := context.Background()
	file := host.File{Path: "testdata/fruit.json", Catalog: catalog}
	run, err := file.Open(ctx, host.RunOptions{StateDir: stateDir, Once: true, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}
	if err := run.Process(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status().DeadLetters, "dead letters")
	if err := host.Scan(ctx, stateDir, host.RowQuery{Table: "fruit"}, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 0 dead letters
	// {"row":"fig","cells":{"F:count":"2"}}
	// {"row":"plum","cells":{"F:count":"1"}}
}
