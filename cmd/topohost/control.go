package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host/unstable/api"
)

func activateCommand() *cobra.Command {
	command := &cobra.Command{Use: "activate [NAME]", Short: "Let the spouts of a deactivated topology take input again"}
	withNamedHost(command, func(client api.Client) error { return steer(command.Context(), client, "/api/activate", struct{}{}) })
	return command
}

func deactivateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "deactivate [NAME]", Short: "Pause the spouts of a running topology",
		Long: "Pause the spouts of a running topology, and return when the tuples under way are finished and committed.",
	}
	withNamedHost(command, func(client api.Client) error { return steer(command.Context(), client, "/api/deactivate", struct{}{}) })
	return command
}

func rebalanceCommand() *cobra.Command {
	wanted := api.Rebalance{Parallelism: map[string]int{}}
	command := &cobra.Command{
		Use: "rebalance [NAME] COMPONENT=N...", Short: "Change the number of tasks of components, while they run",
		Long: `Change the number of tasks of components, while they run. State and timers move with their keys.
The change lasts until the run ends; to keep it, set "parallelism" in the topology file.`,
		Example: "  topohost rebalance parse=4 count=2",
	}
	withNamedHost(command, func(client api.Client) error { return steer(command.Context(), client, "/api/rebalance", wanted) })
	var name []string
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 && !strings.Contains(args[0], "=") {
			name, args = args[:1], args[1:]
		}
		return parseParallelism(args, wanted.Parallelism)
	}
	run := command.RunE
	command.RunE = func(command *cobra.Command, _ []string) error { return run(command, name) }
	return command
}

func parseParallelism(args []string, into map[string]int) error {
	if len(args) == 0 {
		return errors.New("name a component and its number of tasks, as in count=4")
	}
	for _, arg := range args {
		equals := strings.LastIndex(arg, "=")
		tasks, err := strconv.Atoi(arg[equals+1:])
		if equals < 1 || err != nil {
			return fmt.Errorf("%q is not a component and its number of tasks, as in count=4", arg)
		} else if _, twice := into[arg[:equals]]; twice {
			return fmt.Errorf("%q is named twice", arg[:equals])
		}
		into[arg[:equals]] = tasks
	}
	return nil
}

func killCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "kill [NAME]", Short: "Stop a running topology, as Ctrl-C does",
		Long: `Stop a running topology, as Ctrl-C does: it finishes and commits what is under way.
The command returns when the host has ended. The state is kept, so the next run resumes.`,
	}
	var wait time.Duration
	command.Flags().FuncP("wait", "w", "first stay deactivated for this `DURATION`, such as 30s", func(text string) error {
		if seconds, err := strconv.ParseUint(text, 10, 32); err == nil { // As "storm kill" takes it.
			wait = time.Duration(seconds) * time.Second
			return nil
		}
		return durationInto(&wait)(text)
	})
	withNamedHost(command, func(client api.Client) error { return kill(command.Context(), client, wait) })
	return command
}

func kill(ctx context.Context, client api.Client, wait time.Duration) error {
	end, err := client.Open(ctx, http.MethodGet, api.EndPath, nil)
	if err != nil {
		return err
	}
	defer end.Close()
	ended := make(chan error, 1)
	go func() { ended <- readOutcome(end) }()
	// A host that cannot answer is ending already, or under --watch is between two runs.
	for len(ended) == 0 {
		if err := steer(ctx, client, "/api/kill", api.Kill{WaitSeconds: wait.Seconds()}); isRefusal(err) {
			return err
		} else if err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return <-ended
}

func readOutcome(end io.Reader) error {
	var outcome api.Error
	if json.NewDecoder(end).Decode(&outcome) != nil {
		return errors.New("the host ended before it had finished; the next run resumes from the last checkpoint")
	} else if outcome.Message != "" {
		return fmt.Errorf("the host has ended with a failure: %s", outcome.Message)
	}
	fmt.Fprintln(os.Stderr, "the host has ended")
	return nil
}

// steer posts a request, and shows what the host has done.
func steer(ctx context.Context, client api.Client, path string, request any) error {
	var done api.Done
	err := client.Post(ctx, path, request, &done)
	if err == nil {
		fmt.Fprintln(os.Stderr, printable(done.Message))
	}
	return err
}
