package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host"
)

func deadCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "dead", Short: "Print, replay or discard the tuples that could not be processed",
		Long: "Print the tuples that could not be processed, one JSON object a line.",
		Args: takesArguments(0, "dead takes no arguments but replay or discard; a topology file goes after -f"),
	}
	component := command.PersistentFlags().String("component", "", "take only the dead letters of the component with this `NAME`")
	withState(command, func(state stateFolder, _ []string) error {
		return host.DeadLettersOf(command.Context(), state.dir, *component, os.Stdout)
	})
	command.AddCommand(replayCommand(component), discardCommand(component))
	return command
}

func replayCommand(component *string) *cobra.Command {
	command := &cobra.Command{
		Use: "replay [FILE]", Short: "Give each dead letter to the bolt that rejected it, once",
		Long: `Run the topology on its dead letters alone, and exit. Each goes to the bolt that rejected it, once.
Those that fail again are dead letters again. Give the same --set as to run.`,
	}
	file := takeFileArgument(command)
	var f runFlags
	command.Flags().StringVarP(&file.Path, "file", "f", defaultFile, "the topology `FILE`")
	command.Flags().StringVar(&f.StateDir, "state", "", "the state folder `DIR`, if the run was given one")
	command.RunE = func(command *cobra.Command, _ []string) error {
		file.Path, f.Replay = fileAt(file.Path), &host.Replay{Component: *component}
		err := f.run(command.Context(), file)
		if errors.Is(err, host.ErrStateInUse) {
			return fmt.Errorf("%w\nStop it, replay, and start it again; it resumes where it left off", err)
		}
		return err
	}
	return command
}

func discardCommand(component *string) *cobra.Command {
	command := &cobra.Command{
		Use: "discard", Short: "Remove dead letters for good",
		Args: takesArguments(0, "discard takes no arguments; a component goes after --component"),
	}
	withState(command, func(state stateFolder, _ []string) error {
		discarded, err := host.DiscardDeadLetters(command.Context(), state.dir, *component)
		if err == nil {
			fmt.Fprintln(os.Stderr, "discarded "+plural(discarded, "dead letter"))
		}
		return err
	})
	return command
}

// replaySummary is summary for a replay, in which the spouts take no part.
func replaySummary(status host.Status, stopped bool) string {
	var lines []string
	if status.Replay.Replayed > 0 {
		lines = countsTable(slices.DeleteFunc(status.Components, func(c host.ComponentStatus) bool { return c.IsSpout }))
	}
	lines = append(lines, "replayed "+plural(status.Replay.Replayed, "dead letter"))
	for _, left := range status.Replay.Left {
		lines = append(lines, fmt.Sprintf("left %s of %q: %s", plural(left.Count, "dead letter"), left.Component, left.Reason))
	}
	if stopped {
		lines = append(lines, "stopped early; the next replay takes the rest")
	}
	return strings.Join(lines, "\n") + "\n"
}
