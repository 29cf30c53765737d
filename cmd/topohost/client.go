package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/cmd/internal/roster"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/unstable/api"
)

// withHost makes command find a running host, by its flags, and call run.
func withHost(command *cobra.Command, run func(client api.Client, args []string) error) {
	withState(command, func(state stateFolder, args []string) error { return run(api.Client{StateDir: state.dir}, args) })
	find := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		err := find(command, args)
		if running, _ := roster.List(); len(running) > 0 && (errors.Is(err, api.ErrNotRunning) || host.IsMistake(err)) { // It is only a hint.
			return fmt.Errorf("%w\nThese are running:%s", err, describeRunning(running))
		}
		return err
	}
}

// withNamedHost is withHost for a command whose only argument is optional: the name of a running topology.
func withNamedHost(command *cobra.Command, run func(client api.Client) error) {
	command.Args = cobra.MaximumNArgs(1)
	withHost(command, func(client api.Client, _ []string) error { return run(client) })
	byFlags := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return byFlags(command, args)
		} else if command.Flags().Changed("file") || command.Flags().Changed("state") {
			return usageError("give a topology's name, -f FILE or --state DIR, but only one of them")
		}
		stateDir, err := stateOfRunning(args[0])
		if err != nil {
			return err
		}
		return run(api.Client{StateDir: stateDir})
	}
}

func stateOfRunning(name string) (string, error) {
	running, err := roster.List()
	if err != nil {
		return "", err
	}
	named := slices.DeleteFunc(slices.Clone(running), func(e roster.Entry) bool { return e.Name != name })
	if len(named) == 1 && named[0].Loading {
		return "", fmt.Errorf("%w yet: %q is still starting", api.ErrNotRunning, name)
	} else if len(named) == 1 {
		return named[0].StateDir, nil
	} else if len(named) > 1 {
		return "", usageError(fmt.Sprintf("%d running topologies are called %q; choose one with --state DIR:%s", len(named), name, describeRunning(named)))
	}
	var hint string
	if _, err := os.Stat(name); err == nil {
		hint = "\nA topology's file or folder goes after -f."
	} else if len(running) > 0 {
		hint = "\nThese are running:" + describeRunning(running)
	}
	return "", fmt.Errorf("%w with the name %q%s", api.ErrNotRunning, name, hint)
}

func describeRunning(entries []roster.Entry) (text string) {
	for _, e := range entries {
		text += fmt.Sprintf("\n  %s, with the state in %s", e.Name, e.StateDir)
		if e.Loading {
			text += " (still starting, so it does not answer yet)"
		}
	}
	return text
}
