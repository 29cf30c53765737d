// Command embed runs a topology inside a Go program that adds a bolt and a grouping of its own.
//
//	go run ./examples/embed examples/embed/topology.json
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: embed TOPOLOGY")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(path string) error {
	catalog := standard.Catalog()
	catalog.Builtins["shelve"] = func() component.Definition { return new(shelve) }
	catalog.Groupings["alphabet"] = alphabet

	ctx := context.Background()
	run, err := host.File{Path: path, Catalog: catalog}.Open(ctx, host.RunOptions{Once: true, Fresh: true})
	if err != nil {
		return err
	}
	interrupted, release := signal.NotifyContext(ctx, os.Interrupt)
	defer release()
	context.AfterFunc(interrupted, run.Stop)
	return run.Process(ctx)
}
