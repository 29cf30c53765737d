package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host/unstable/api"
)

func tapCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "tap COMPONENT", Short: "Print a live sample of what a component emits, one JSON object a line",
		Args: takesArguments(1, "name one component; a topology file goes after -f"),
	}
	stream := command.Flags().String("stream", "", "sample only the stream of this `NAME`")
	input := command.Flags().Bool("input", false, "sample what a bolt receives; the default for one that emits nothing")
	rate := command.Flags().Float64("rate", api.DefaultTapRate, "print at most `N` tuples a second")
	limit := command.Flags().Uint("limit", 0, "stop after `N` tuples; 0 means at Ctrl-C")
	details := command.Flags().Bool("details", false, "add each tuple's time, task, stream and place")
	withHost(command, func(client api.Client, args []string) error {
		query := url.Values{"component": args, "stream": {*stream}, "rate": {strconv.FormatFloat(*rate, 'f', -1, 64)}}
		if *input {
			query.Set("input", "true")
		}
		samples, err := client.Open(command.Context(), http.MethodGet, "/api/tap?"+query.Encode(), nil)
		if err != nil {
			return err
		}
		defer samples.Close()
		fmt.Fprintf(os.Stderr, "tapping %q: at most %g tuples a second, from now on\n", args[0], *rate)
		return printSamples(samples, *limit, *details)
	})
	return command
}

func printSamples(samples io.Reader, limit uint, details bool) error {
	decoder, encoder := json.NewDecoder(samples), json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	for printed := uint(0); limit == 0 || printed < limit; printed++ {
		var sample api.Sample
		if err := decoder.Decode(&sample); errors.Is(err, io.EOF) {
			fmt.Fprintln(os.Stderr, "the run has ended")
			return nil
		} else if err != nil {
			return fmt.Errorf("the host has gone: %w", err)
		}
		var shown any = sample.Tuple
		if details {
			shown = sample
		}
		if err := encoder.Encode(shown); err != nil {
			return err
		}
	}
	return nil
}
