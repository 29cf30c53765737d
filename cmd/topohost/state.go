package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host"
)

func stateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "state [COMPONENT [KEY]...]", Short: "Print a component's state by key, one JSON object a line",
		Long: `With no arguments, list the components that have state. With a component, print its state.
Values after it choose keys, one value for each of the key's first fields.`,
	}
	limit := command.Flags().Uint("limit", 0, "print at most `N` entries; 0 means all")
	withState(command, func(stateDir string, args []string) error {
		q := host.StateQuery{Limit: int(*limit)}
		if len(args) > 0 {
			q.Component, q.Key = args[0], args[1:]
		}
		return host.State(command.Context(), stateDir, q, os.Stdout)
	})
	return command
}
