package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host/unstable/api"
)

// figureFlags choose the figures that "status" and "top" show.
type figureFlags struct {
	window time.Duration
	tasks  bool
}

func (f *figureFlags) addTo(command *cobra.Command, defaultWindow string) {
	command.Flags().Func("window", "show the figures of the last `DURATION`, such as 10m (default: "+defaultWindow+")", durationInto(&f.window))
	command.Flags().BoolVar(&f.tasks, "tasks", false, "show each task of the components that have several")
}

func showStatusCommand() *cobra.Command {
	command := &cobra.Command{Use: "status [NAME]", Short: "Show how a running topology stands"}
	var f figureFlags
	f.addTo(command, "the whole run")
	asJSON := command.Flags().Bool("json", false, "print the answer of /api/status")
	withNamedHost(command, func(client api.Client) error {
		status, err := askStatus(command.Context(), client, f.window)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(status)
		}
		lines := headlines(status)
		for _, guarantee := range status.Guarantees {
			lines = append(lines, oneLine(guarantee))
		}
		return printLines(slices.Concat(lines, hostLines(status.Cluster), f.table(status, totalColumns), troubles(command.Context(), client, status)))
	})
	return command
}

const answerTimeout = 15 * time.Second

func askStatus(ctx context.Context, client api.Client, window time.Duration) (status api.Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err = client.Get(ctx, "/api/status", url.Values{"window": {strconv.Itoa(int(math.Ceil(min(window.Seconds(), math.MaxInt32))))}}, &status)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the host that is using %s does not answer; its process may be suspended", client.StateDir)
	}
	return status, err
}

func headlines(s api.Status) []string {
	if s.Cluster != nil && len(s.Components) == 0 { // Between shares there is no run to count anything.
		return []string{fmt.Sprintf("%s is not processing on this host (%s); pid %d", oneLine(s.Name), shownState(s), s.Host.PID)}
	}
	progress := plural(s.Checkpoints, "checkpoint")
	if !s.LastCheckpoint.IsZero() {
		progress += ", the last " + span(time.Since(s.LastCheckpoint)) + " ago"
	}
	progress += "; " + plural(s.DeadLetters, "dead letter")
	if s.WindowSeconds < s.UptimeSeconds {
		progress += "; figures of the last " + span(seconds(s.WindowSeconds))
	}
	return []string{
		fmt.Sprintf("%s is %s, up %s; pid %d, cpu %s, memory %s", oneLine(s.Name), s.State, span(seconds(s.UptimeSeconds)),
			s.Host.PID, percent(s.Host.CPU), humanize.Bytes(uint64(s.Host.MemoryBytes))),
		progress,
	}
}

// troubles names the bottleneck, what is waiting, and the latest errors.
func troubles(ctx context.Context, client api.Client, s api.Status) (lines []string) {
	add := func(format string, args ...any) {
		if lines == nil {
			lines = []string{""}
		}
		lines = append(lines, oneLine(fmt.Sprintf(format, args...)))
	}
	if s.Cluster != nil && s.Cluster.WaitingFor != "" {
		add("this host is waiting: %s", firstLine(s.Cluster.WaitingFor))
	}
	if s.Bottleneck != nil {
		add("bottleneck: %s: %s", s.Bottleneck.Component, s.Bottleneck.Reason)
	}
	for _, c := range s.Components {
		if c.WaitingFor != "" {
			add("waiting: %s: %s", c.Name, firstLine(c.WaitingFor))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var latest api.Logs
	_ = client.Get(ctx, "/api/errors", url.Values{"limit": {"3"}}, &latest) // It has just stopped, and the figures still stand.
	for _, e := range latest.Entries {
		add("error at %s: %s: %s", e.Time.Local().Format(time.TimeOnly), cmp.Or(e.Component, "host"), firstLine(e.Message))
	}
	return lines
}
