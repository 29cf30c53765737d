package main

import (
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host/api"
)

// withHost makes command find a running host, by its flags, and call run.
func withHost(command *cobra.Command, run func(client api.Client, args []string) error) {
	withState(command, func(state stateFolder, args []string) error { return run(api.Client{StateDir: state.dir}, args) })
}

// withNamedHost is withHost for a command whose only argument is optional: the name of a running topology.
func withNamedHost(command *cobra.Command, run func(client api.Client) error) {
	command.Args = cobra.MaximumNArgs(1)
	withHost(command, func(client api.Client, _ []string) error { return run(client) })
}

// isRefusal reports whether a host found what was asked of it wrong.
func isRefusal(err error) bool {
	var answer *api.Error
	return errors.As(err, &answer) && (answer.Status == http.StatusBadRequest || answer.Status == http.StatusNotFound)
}
