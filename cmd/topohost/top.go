package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host/unstable/api"
)

// restartPatience is how long a host may be away, as when --watch restarts it, before it counts as stopped.
const restartPatience = 2 * time.Second

type top struct {
	figureFlags
	every time.Duration
	count uint
}

func topCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "top [NAME]", Short: "Watch a running topology's rates, latencies and queues",
		Long: "Watch a running topology's rates, latencies and queues; q quits.\nInto a pipe or a file it prints one plain table, or as many as --count says.",
	}
	t := top{figureFlags: figureFlags{window: 10 * time.Second}, every: time.Second}
	t.addTo(command, "10s")
	command.Flags().Func("every", "the `DURATION` between updates (default 1s)", durationInto(&t.every))
	command.Flags().UintVarP(&t.count, "count", "n", 1, "print `N` plain tables, also in a terminal; 0 means until the topology stops")
	withNamedHost(command, func(client api.Client) error {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		first, err := t.render(ctx, client)
		if err != nil {
			return err
		}
		if isTerminal(os.Stdout) && !command.Flags().Changed("count") {
			t.count = 0
			screen := openScreen(stop)
			err = t.follow(ctx, client, first, screen.show)
			screen.close()
		} else {
			var gap []string
			err = t.follow(ctx, client, first, func(lines []string) error {
				lines, gap = append(gap, lines...), []string{""}
				return printLines(lines)
			})
		}
		if errors.Is(err, api.ErrNotRunning) {
			standardError.print("the topology has stopped\n")
			return nil
		}
		return err
	})
	return command
}

func (t *top) render(ctx context.Context, client api.Client) ([]string, error) {
	status, err := askStatus(ctx, client, t.window)
	if err != nil {
		return nil, err
	}
	return slices.Concat(headlines(status), hostLines(status.Cluster), t.table(status, rateColumns), troubles(ctx, client, status)), nil
}

// follow shows lines, and then those of each update.
func (t *top) follow(ctx context.Context, client api.Client, lines []string, show func([]string) error) (err error) {
	const fastest = 50 * time.Millisecond
	ticks := time.Tick(max(t.every, fastest))
	for shown, answered := uint(0), time.Now(); ; {
		if err == nil {
			shown, answered = shown+1, time.Now()
			if err := show(lines); err != nil || shown == t.count {
				return err
			}
		} else if ctx.Err() == nil && time.Since(answered) > restartPatience+t.every {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			lines, err = t.render(ctx, client)
		}
	}
}
