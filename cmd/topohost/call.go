package main

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/topohost/topohost/host/unstable/api"
)

// maxArgumentBytes is more than a host takes, so that it is the one to refuse.
const maxArgumentBytes = 1<<20 + 1

func callCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "call FUNCTION [ARGS]", Short: "Call a DRPC function, and print its result",
		Long:    `Call a function that a "drpc" spout serves. ARGS is one text, or - to read it from standard input.`,
		Example: "  topohost call reach example.org/figs\n  topohost call score - < order.json\n  topohost call square -- -3",
	}
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > 2 {
			return errors.New("name a function, and give it one text; put several words in quotes")
		}
		return nil
	}
	withHost(command, func(client api.Client, args []string) error {
		argument, err := readArgument(args[1:])
		if err != nil {
			return err
		}
		result, err := client.Call(command.Context(), args[0], argument)
		if failure := new(api.Error); errors.As(err, &failure) && failure.Status == http.StatusBadRequest {
			return errors.New("the request failed: " + failure.Message) // That need not be the caller's mistake.
		} else if err != nil {
			return err
		}
		return printResult(result)
	})
	return command
}

func readArgument(given []string) ([]byte, error) {
	switch {
	case len(given) == 0:
		return nil, nil
	case given[0] == "-":
		return io.ReadAll(io.LimitReader(os.Stdin, maxArgumentBytes))
	}
	return []byte(given[0]), nil
}

func printResult(result []byte) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		result = []byte(printable(string(result)))
	}
	if !bytes.HasSuffix(result, []byte("\n")) {
		result = append(result, '\n')
	}
	_, err := os.Stdout.Write(result)
	return err
}
