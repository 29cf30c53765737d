package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/unstable/api"
	"github.com/topohost/topohost/host/unstable/tooling"
)

func deadCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "dead", Short: "Print, replay or discard the tuples that could not be processed",
		Long: "Print the tuples that could not be processed, one JSON object a line.",
		Args: takesArguments(0, "dead takes no arguments but replay or discard; a topology file goes after -f"),
	}
	component := command.PersistentFlags().String("component", "", "take only the dead letters of the component with this `NAME`")
	withState(command, func(state stateFolder, _ []string) error {
		return host.DeadLetters(command.Context(), state.dir, host.LetterQuery{Component: *component}, os.Stdout)
	})
	command.AddCommand(replayCommand(component), discardCommand(component))
	return command
}

func replayCommand(component *string) *cobra.Command {
	command := &cobra.Command{
		Use: "replay [FILE]", Short: "Give each dead letter to the bolt that rejected it, once",
		Long: `Give each dead letter to the bolt that rejected it, once. Those that fail again are dead letters again.
If the topology is running, they go in among its other tuples. If not, it is run on them alone; give the same --set as to run.`,
	}
	file := takeFileArgument(command)
	var f runFlags
	command.Flags().StringVarP(&file.Path, "file", "f", host.DefaultFile, "the topology `FILE`")
	command.Flags().StringVar(&f.StateDir, "state", "", "the state folder `DIR`, if the run was given one")
	command.RunE = func(command *cobra.Command, _ []string) error {
		file.Path, f.Replay = fileAt(file.Path), &host.LetterQuery{Component: *component}
		if err := replayLive(command.Context(), file, f.StateDir, *component); !errors.Is(err, api.ErrNotRunning) {
			return err
		}
		return f.run(command.Context(), file)
	}
	return command
}

// replayLive has a running host replay the letters. stateDir is empty for the default.
func replayLive(ctx context.Context, file *host.File, stateDir, component string) (err error) {
	client := api.Client{StateDir: stateDir}
	if stateDir == "" {
		if client.StateDir, err = file.StateDir(); err != nil {
			return api.ErrNotRunning // Loading the file says what is wrong with it.
		}
	}
	var answer api.Replayed
	if err := client.Post(ctx, "/api/dead/replay", api.Letters{Component: component}, &answer); err != nil {
		return err
	}
	if fmt.Fprintln(os.Stderr, printable(answer.Message)); answer.FailedAgain == 0 {
		return nil
	}
	fmt.Fprintf(os.Stderr, "the running host has not read any edits, unless it has --watch; see the letters with: topohost dead%s\n",
		printable(file.StateFlags(stateDir)))
	return errDeadLetters
}

func discardCommand(component *string) *cobra.Command {
	command := &cobra.Command{
		Use: "discard", Short: "Remove dead letters for good",
		Args: takesArguments(0, "discard takes no arguments; a component goes after --component"),
	}
	withState(command, func(state stateFolder, _ []string) error {
		err := steer(command.Context(), api.Client{StateDir: state.dir}, "/api/dead/discard", api.Letters{Component: *component})
		if !errors.Is(err, api.ErrNotRunning) {
			return err
		}
		discarded, err := tooling.DiscardDeadLetters(command.Context(), state.dir, *component)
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
	lines = append(lines, status.Replay.Left...)
	if stopped {
		lines = append(lines, "stopped early; the next replay takes the rest")
	}
	return strings.Join(lines, "\n") + "\n"
}
