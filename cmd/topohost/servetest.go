package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/host/unstable/tooling"
)

func serveTestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "serve-test", Short: "Run a topology for Python's topohost.testing", Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// If the test has gone, a reply must fail, and not end the host before it has tidied up.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return tooling.ServeTest(ctx, standard.Catalog(), os.Stdin, os.Stdout, slog.New(standardError.handler()))
		},
	}
}
