package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host/unstable/tooling"
)

func debugCommand() *cobra.Command {
	var o tooling.DebugOptions
	command := &cobra.Command{
		Use: "debug [N]", Short: "Run a dead letter again in its Python function, under pdb",
		Long: `Run a dead letter again in its Python function, and open pdb where it fails.
N is the letter's line in the output of "topohost dead"; the default is the last.
The function gets the tuple that failed and its key's present state. Nothing stored is
changed, and the topology may be running. Give the same --set as to run.`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			if len(args) > 0 {
				if o.Number, err = strconv.Atoi(args[0]); err != nil || o.Number < 1 || len(args) > 1 {
					return errors.New("give one dead letter's number, from 1; a bolt goes after --component, and a topology file after -f")
				}
			}
			return nil
		},
	}
	command.Flags().StringVar(&o.Component, "component", "", "count only the dead letters of the bolt with this `NAME`")
	command.Flags().BoolVar(&o.FromStart, "step", false, "stop at the function's first line")
	withState(command, func(state stateFolder, _ []string) error {
		o.StateDir = state.dir
		cmd, about, err := tooling.Debug(command.Context(), *state.file, o)
		if err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, printable(about))
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for the debugger.
		var exit *exec.ExitError
		if err = cmd.Run(); errors.As(err, &exit) && exit.ExitCode() == exitDeadLetters {
			return errDeadLetters
		} else if exit != nil && !o.FromStart {
			return fmt.Errorf("the function's process ended (%w); to stop before it does, add --step", err)
		}
		return err
	})
	return command
}
