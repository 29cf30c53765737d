package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/cmd/internal/diagram"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/unstable/api"
)

func graphCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "graph [FILE]", Short: "Print the topology as a Mermaid or DOT diagram",
		Long: "Print the topology as a Mermaid or DOT diagram. It need not be running:\nthe file is checked as by validate, and nothing is processed.",
	}
	file := takeFileArgument(command)
	takeClusterFlag(command, file, "show which edges would cross the hosts of a cluster, and what would run on only one")
	flags, draw := command.Flags(), diagram.Mermaid
	flags.StringVarP(&file.Path, "file", "f", host.DefaultFile, "the topology `FILE`")
	stateDir := flags.String("state", "", "draw the topology that is running with this state folder `DIR`, as it is now")
	flags.Func("format", "the `FORMAT`: mermaid (the default) or dot", func(name string) error {
		if draw = map[string]func(api.Graph) string{"mermaid": diagram.Mermaid, "dot": diagram.DOT}[name]; draw == nil {
			return errors.New("the formats are mermaid and dot")
		}
		return nil
	})
	command.RunE = func(command *cobra.Command, _ []string) error {
		file.Path = fileAt(file.Path)
		graph, err := graphOf(command.Context(), file, *stateDir)
		if err == nil {
			_, err = fmt.Print(draw(graph))
		}
		return err
	}
	return command
}

func graphOf(ctx context.Context, file *host.File, stateDir string) (api.Graph, error) {
	if stateDir == "" {
		summary, err := file.Validate(ctx)
		return summary.Graph, err
	}
	status, err := askStatus(ctx, api.Client{StateDir: stateDir}, 0)
	if err == nil && len(status.Components) == 0 {
		err = errors.New("this host has no share of its cluster now, and so nothing to draw; give the file and --cluster instead of --state")
	}
	return status.Graph(), err
}
