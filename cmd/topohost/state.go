package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host/unstable/tooling"
)

func stateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "state [COMPONENT [KEY]...]", Short: "Print a component's state by key, or reset it",
		Long: `With no arguments, list the components that have state. With a component, print its state,
one JSON object a line. Values after it choose keys, one for each of the key's first fields.`,
		Example: "  topohost state count\n  topohost state count 13800000000\n  topohost state count --reset",
	}
	limit := command.Flags().Uint("limit", 0, "print at most `N` entries; 0 means all")
	reset := command.Flags().Bool("reset", false, "forget the component's state, timers and watermark, and leave all else")
	force := command.Flags().Bool("force", false, "reset a bolt even if that drops output which it has yet to write")
	command.Args = func(_ *cobra.Command, args []string) error {
		if *reset && (len(args) != 1 || args[0] == "") {
			return errors.New("name one component to reset, and no key; run --fresh resets them all")
		} else if *force && !*reset {
			return errors.New("--force goes with --reset")
		}
		return nil
	}
	withState(command, func(state stateFolder, args []string) error {
		if *reset {
			report, err := tooling.Reset(command.Context(), state.dir, args[0], *force)
			if err == nil {
				fmt.Fprint(os.Stderr, describeReset(args[0], report, state.flags))
			}
			return err
		}
		q := tooling.StateQuery{Limit: int(*limit)}
		if len(args) > 0 {
			q.Component, q.Key = args[0], args[1:]
		}
		return tooling.State(command.Context(), state.dir, q, os.Stdout)
	})
	return command
}

func describeReset(name string, report tooling.ResetReport, stateFlags string) string {
	meaning := "It starts empty. Input that was already read is not read again, and what it has emitted stays; run --fresh redoes everything."
	if report.Listens {
		meaning = "It starts with an empty channel. What was sent to it before does not come again."
	} else if report.IsSpout {
		meaning = "It reads its input again from the start. The bolts keep their state and output, so they get those tuples a second time."
	}
	text := fmt.Sprintf("reset %q: forgot %s and %s\n%s\n", name, plural(report.Entries, "key"), plural(report.Timers, "timer"), meaning)
	if report.FileBytes > 0 && (!report.IsSpout || report.Listens) {
		text += fmt.Sprintf("removed %s of its own files, with any input or output that it was holding there\n", humanize.Bytes(uint64(report.FileBytes)))
	}
	if report.Unfinished > 0 {
		text += fmt.Sprintf("%s became dead letters; see them with: topohost dead%s\n", plural(int64(report.Unfinished), "unfinished tuple"), stateFlags)
	}
	return text
}
