package multilang

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/multilang/internal/process"
)

const (
	firstReminder, laterReminders = 2 * time.Second, 30 * time.Second
	// restartGrace is how long a stop waits for a new child that is needed to finish the work.
	restartGrace = 3 * time.Second
)

var errStoppedEarly = errors.New("stopped before it was ready for its tuples; the next run resumes from the last checkpoint")

// A setUpDescription lists what a class is constructed with.
type setUpDescription struct {
	Parameters []parameter `msgpack:"parameters"`
}

// bindSetUp gives the options in "with" to the class's constructor.
func (f *function) bindSetUp(plan *component.Plan) *binding {
	if f.description.SetUp == nil {
		return nil
	}
	b := &binding{Columns: []argument{}, Options: []argument{}}
	parameters, calling := f.description.SetUp.Parameters, f.parameterNames(positional, keyword)
	for _, p := range parameters {
		switch given := f.with.Get(p.Name); {
		case p.Kind == rest || p.Kind == restByName:
		case given != nil:
			b.Options = append(b.Options, bindOption(plan, p, given))
		case !p.HasDefault:
			plan.Problem(f.target, fmt.Sprintf(`Give it a value with "with": {%q: …}, or give it a default.`, p.Name),
				"nothing provides parameter %q, which %s is set up with", p.Name, f.name())
		}
	}
	for _, member := range f.with.Entries() {
		if name := member.Key.Text; f.setUpTakes(name) && !slices.Contains(f.setUpNames(), name) && !slices.Contains(calling, name) {
			b.Options = append(b.Options, bindOption(plan, parameter{Name: name, Kind: restByName}, member.Value))
		}
	}
	return b
}

func (f *function) setUpNames() (names []string) {
	if f.description.SetUp == nil {
		return nil
	}
	return (&function{description: description{Parameters: f.description.SetUp.Parameters}}).parameterNames(positional, keyword)
}

func (f *function) setUpTakes(option string) bool {
	return f.description.SetUp != nil && slices.ContainsFunc(f.description.SetUp.Parameters, func(p parameter) bool {
		return p.Name == option || p.Kind == restByName
	})
}

func (f *function) reportUnknownOption(plan *component.Plan, key *option.Value) {
	names := slices.Concat(f.setUpNames(), f.parameterNames(positional, keyword))
	plan.Problem(key, option.Suggest(key.Text, "Its parameters are", names), "%s() has no parameter %q", f.name(), key.Text)
}

// open tells c how its function is called, and waits until it is set up. It may be called
// from any goroutine. After an error, which is a *process.Death or ctx's, c has ended.
func (f *function) open(ctx context.Context, c *child, task component.Task, position []byte) error {
	c.serve(task)
	opening := f.opening
	opening.Position = position
	c.outgoing <- c.codec.encode(opening)
	if c.description.SetUp == nil {
		return nil
	}
	m, err := c.await(ctx, task.Log(), "setting up "+f.name(), &f.plan.Settings)
	if err != nil || m.command == "ready" {
		return err
	}
	var failed struct {
		Traceback string `msgpack:"traceback"`
	}
	if m.command != "failed" || m.decode(&failed) != nil {
		return c.bury(process.Violationf("it sent %q before it was ready", m.command))
	}
	c.end(process.ExitGrace)
	return &process.Death{How: "failed to set up " + f.name(), Command: f.command, Stderr: strings.TrimSpace(failed.Traceback)}
}

// await returns the message that ends a stage of starting, and meanwhile says what
// is being waited for. After an error, which is a *process.Death or ctx's, c has ended.
func (c *child) await(ctx context.Context, log *slog.Logger, doing string, settings *component.Settings) (message, error) {
	began, reminded := time.Now(), false
	timeout, tooLong := time.After(settings.ProcessTimeout), time.After(settings.SetUpTimeout)
	for reminder := time.After(firstReminder); ; {
		select {
		case m, ok := <-c.incoming:
			if !ok {
				return m, c.bury(c.readErr)
			} else if reminded && m.command != "failed" {
				log.Info(fmt.Sprintf("finished %s after %s", doing, time.Since(began).Round(100*time.Millisecond)))
			}
			return m, nil
		case <-reminder:
			if reminder = time.After(laterReminders); c.startsSlowly.Load() {
				reminded = true
				log.Info(fmt.Sprintf("still %s, after %s", doing, time.Since(began).Round(time.Second)))
				c.process.Stderr.RelayTo(log)
			}
		case <-timeout:
			if !c.startsSlowly.Load() {
				return message{}, c.bury(process.Hangf("was not ready within %s", settings.ProcessTimeout))
			}
		case <-tooLong:
			d := c.bury(process.Hang{})
			d.How = fmt.Sprintf("was still %s after %s (%s), and %s", doing, settings.SetUpTimeout, component.SetUpTimeoutKey, c.process.Status())
			return message{}, d
		case <-ctx.Done():
			c.end(0)
			return message{}, context.Cause(ctx)
		}
	}
}

// untilStopped returns a context that ends with errStoppedEarly once the run has been stopping for grace.
func untilStopped(ctx context.Context, task component.Task, grace time.Duration) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for looks := time.Tick(50 * time.Millisecond); !task.Stopping(); {
			select {
			case <-looks:
			case <-ctx.Done():
				return
			}
		}
		time.AfterFunc(grace, func() { cancel(errStoppedEarly) })
	}()
	return ctx, func() { cancel(nil) }
}
