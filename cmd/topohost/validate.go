package main

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host"
)

func validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate [FILE]",
		Short: "Report every problem in a topology, and process nothing",
		Long:  "Report every problem in a topology, and process nothing.\nPython files are imported, to see what their functions take and emit.",
	}
	file := takeFileArgument(command)
	takeClusterFlag(command, file, "check it for a cluster, and say where it would be cut")
	command.RunE = func(command *cobra.Command, _ []string) error {
		summary, err := file.Validate(command.Context())
		if err != nil {
			return err
		}
		logWarnings(slog.Default(), summary)
		fmt.Printf("%s is valid: %s\n", summary.Name, strings.Join(summary.Guarantees, "; "))
		if file.Clustered {
			fmt.Println(describeCut(summary.Graph))
		}
		return nil
	}
	return command
}

func logWarnings(log *slog.Logger, summary host.Summary) {
	for _, warning := range summary.Warnings {
		log.Warn(warning)
	}
}
