package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host/unstable/tooling"
)

func cepCommand() *cobra.Command {
	var trial tooling.PolicyTrial
	command := &cobra.Command{
		Use: "cep APP.siddhi", Short: "Try a SiddhiQL app on events from standard input", Args: cobra.ExactArgs(1),
		Long: `Try a SiddhiQL app on events from standard input, one a line:

  {"stream": "Withdrawals", "at_ms": 0, "values": ["4111", 20]}

A line with only at_ms moves the clock. Each row that a query inserts is printed
as {"stream": …, "values": […]}. With no input, it only checks the app.
A line that cannot be used is reported, and the exit status is then 3.`,
		RunE: func(_ *cobra.Command, args []string) error {
			trial.Path = args[0]
			faults, err := trial.Run(os.Stdin, os.Stdout)
			if err == nil && faults > 0 {
				return errDeadLetters
			}
			return err
		},
	}
	command.Flags().BoolVar(&trial.Alerts, "alerts", false, "print alerts, with their events, and not rows")
	return command
}
