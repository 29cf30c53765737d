package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/topohost/topohost/host"
)

const progressEvery = 500 * time.Millisecond

// showProgress keeps a table of the components at the foot of a terminal, until stop is called.
func showProgress(console *console, run *host.Run, once bool) (stop func()) {
	// Records printed on the same terminal would be erased with the table.
	if !console.isTerminal || run.PrintsRecords && term.IsTerminal(int(os.Stdout.Fd())) {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer console.setFooter(nil)
		view := progressView{once: once, began: time.Now()}
		var shown []string
		for ticks := time.Tick(progressEvery); ; {
			if lines := view.render(run.Status(), time.Now()); !slices.Equal(lines, shown) {
				shown = lines
				console.setFooter(lines)
			}
			select {
			case <-ticks:
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

type progressView struct {
	once   bool
	began  time.Time
	last   host.Status
	lastAt time.Time
}

func (v *progressView) render(status host.Status, now time.Time) []string {
	rows := []string{"component\truns\tin\tout\tper second\t"}
	var done, total int64
	for i, c := range status.Components {
		var rate int64
		if i < len(v.last.Components) {
			rate = int64(float64(handled(c)-handled(v.last.Components[i])) / now.Sub(v.lastAt).Seconds())
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s", counts(c), humanize.Comma(rate), remarks(c)))
		done, total = done+c.Done, total+c.Total
	}
	v.last, v.lastAt = status, now
	lines := align(rows)
	if v.once && total > 0 && done > 0 {
		left := time.Duration(float64(now.Sub(v.began)) * float64(total-done) / float64(done))
		lines = append(lines, fmt.Sprintf("%d%% of %s, about %s left", 100*done/total, humanize.Bytes(uint64(total)), left.Round(time.Second)))
	}
	return lines
}

// summary says in a few lines what a finished run did.
func summary(status host.Status, took time.Duration) string {
	var read int64
	for _, c := range status.Components {
		if c.IsSpout {
			read += c.Emitted
		}
	}
	return fmt.Sprintf("%s\ndone: %s in %s (%s a second)\n", strings.Join(countsTable(status.Components), "\n"),
		plural(read, "tuple"), took.Round(time.Millisecond), humanize.Comma(int64(float64(read)/took.Seconds())))
}

func countsTable(components []host.ComponentStatus) []string {
	rows := []string{"component\truns\tin\tout\t"}
	for _, c := range components {
		rows = append(rows, counts(c)+"\t"+remarks(c))
	}
	return align(rows)
}

func handled(c host.ComponentStatus) int64 {
	if c.IsSpout {
		return c.Emitted
	}
	return c.Received
}

func counts(c host.ComponentStatus) string {
	received := "-"
	if !c.IsSpout {
		received = humanize.Comma(c.Received)
	}
	return strings.Join([]string{printable(c.Name), c.Kind, received, humanize.Comma(c.Emitted)}, "\t")
}

func remarks(c host.ComponentStatus) string {
	var said []string
	if c.Rejected > 0 {
		said = append(said, plural(c.Rejected, "dead letter"))
	}
	if c.Restarts > 0 {
		said = append(said, plural(c.Restarts, "restart"))
	}
	for _, m := range c.Metrics {
		said = append(said, printable(m.Name)+": "+reading(m))
	}
	if cause, _, _ := strings.Cut(c.WaitingFor, "\n"); cause != "" {
		said = append(said, "waiting: "+printable(cause))
	}
	return strings.Join(said, ", ")
}

func reading(m host.Metric) string {
	switch m.Kind {
	case "counter":
		return humanize.Commaf(math.Round(m.Sum*1e6) / 1e6)
	case "gauge":
		return fmt.Sprintf("%.10g", m.Last)
	}
	return fmt.Sprintf("sum %s, last %s", humanize.Ftoa(m.Sum), humanize.Ftoa(m.Last))
}
