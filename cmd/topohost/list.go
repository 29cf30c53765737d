package main

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/cmd/internal/roster"
	"github.com/topohost/topohost/host/unstable/api"
)

// A listing is one line of "list".
type listing struct {
	roster.Entry
	State api.State `json:"state"`
}

func listCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the topologies that are running for this user", Args: cobra.NoArgs}
	asJSON := command.Flags().Bool("json", false, "print one JSON object a line")
	command.RunE = func(command *cobra.Command, _ []string) error {
		listings, err := listRunning(command.Context())
		if err != nil {
			return fmt.Errorf("cannot list the running topologies: %w", err)
		} else if len(listings) == 0 {
			standardError.print("no topology is running\n")
			return nil
		} else if *asJSON {
			return printJSON(listings...)
		}
		rows := [][]string{{"name", "state", "up", "pid", "state folder", "ui"}}
		for _, l := range listings {
			rows = append(rows, []string{l.Name, string(l.State), span(time.Since(l.Started)), strconv.Itoa(l.PID), l.StateDir, l.UI})
		}
		return printLines(columns(rows))
	}
	return command
}

func listRunning(ctx context.Context) ([]listing, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	entries, err := roster.List()
	listings := make([]listing, len(entries))
	var all sync.WaitGroup
	for i, entry := range entries {
		all.Go(func() {
			listings[i] = listing{entry, "unreachable"}
			if entry.Loading {
				listings[i].State, listings[i].Loading = api.Starting, false // The state says it.
			} else if status, err := askStatus(ctx, api.Client{StateDir: entry.StateDir}, 0); err == nil {
				listings[i].State = shownState(status)
			}
		})
	}
	all.Wait()
	return listings, err
}
