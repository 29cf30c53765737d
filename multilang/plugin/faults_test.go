package plugin_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// firstTime reports true once for each name, whichever process asks.
func firstTime(name string) bool { return os.Mkdir(name+".seen", 0o777) == nil }

// misbehave numbers the lines, and then does what a line says.
func misbehave(task component.Task, in *tuple.Batch, row int) error {
	n, err := increase(task.State(), tuple.TextKey("lines"))
	line := lineOf(in, row)
	emitLine(task, in.Origin(row), "%d %s", n, line)
	switch {
	case line == "exit", line == "flaky" && firstTime(line), line == "broken" && !exists("mended"):
		os.Exit(7)
	case line == "panic":
		panic("no good")
	case line == "hang":
		time.Sleep(time.Hour)
	case line == "slow":
		time.Sleep(20 * time.Millisecond)
	case line == "deep":
		task.Output(0).Value(tuple.AppendNull([]byte(strings.Repeat("\x91", 1+tuple.MaxDepth))))
		task.Output(0).End(in.Origin(row))
	}
	return err
}

func init() { define("misbehave", fixture{plan: emitsLines, step: misbehave}) }

func misbehaving(config string) string {
	return fmt.Sprintf(`"config": {%s}, %s, "bolts": {"bolt": {RUN(misbehave), "inputs": ["in"]}, %s}`, config, readLines, saveLines)
}

func TestATupleThatKillsItsProcessIsADeadLetterAndTheRestGoOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, true)
	var input, want strings.Builder
	bad, passed := map[int]string{0: "deep", 700: "exit", 701: "panic", 1500: "flaky", 2999: "exit"}, 0
	for i := range 3000 {
		line := bad[i]
		if line == "" {
			line = "w" + strconv.Itoa(i)
		}
		if input.WriteString(line + "\n"); bad[i] == "" || line == "flaky" {
			passed++
			fmt.Fprintf(&want, "%d %s\n", passed, line)
		}
	}
	p.write("in.txt", input.String())
	status := p.runOnce(misbehaving(`"topohost.attempts": 2`))
	p.expect("the output", p.read("out.txt"), want.String())
	p.expect("the number of dead letters", fmt.Sprint(status.DeadLetters), "4")
	p.expectIn(p.dead(), `nested more than 100 deep.*"deep"`, `the process exited with status 7.*"exit"`,
		`"panic".*panic: no good\\n[^\\]*misbehave\(`, `"line": ?3000`)
	p.expectIn(&p.log, "exited with status 7; restarting in 25ms")
}

func TestAHungPluginSaysWhereItWasAndASlowOneIsLeftAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, true)
	config := `"topohost.attempts": 1, "topology.subprocess.timeout.secs": 2`
	p.write("in.txt", "hang\n")
	p.runOnce(misbehaving(config))
	p.expectIn(p.dead(), `gave no answer for 2s.*"hang".*it was in:.*misbehave\(`)

	p.write("in.txt", "hang\n"+strings.Repeat("slow\n", 130))
	status := p.runOnce(misbehaving(config))
	p.expect("the lines and restarts", fmt.Sprint(strings.Count(p.read("out.txt"), "slow"), status.Components[1].Restarts), "130 0")
}

func TestAPluginThatDiesOfEveryTupleIsBlamedItself(t *testing.T) {
	t.Parallel()
	p := newProject(t, true)
	topology := misbehaving(`"topohost.attempts": 1, "topohost.failure.run": 20`)
	p.write("in.txt", "broken\nbroken\nbroken\n")
	p.expectIn(p.open(true, topology).Process(p.Context()), "the bolt is taken to be at fault, and 2 stay unprocessed", "status 7")

	stop := p.start(topology)
	p.await("the pause", func() bool { return strings.Contains(p.log.String(), "waiting: paused") })
	p.write("mended", "")
	p.await("the output", func() bool { return strings.Count(p.read("out.txt"), "\n") == 3 })
	stop()
	p.expect("the output and dead letters", p.read("out.txt")+p.dead(), "1 broken\n2 broken\n3 broken\n")
}

// counter is a spout of the numbers up to 9, which dies at each multiple of 3: the first time, or always.
type counter struct {
	always bool
	task   component.Task
}

func (c *counter) Declare(spec *option.Spec) { spec.Bool(&c.always, "always", "") }
func (*counter) Plan(plan *component.Plan)   { plan.Emit("line") }

func (c *counter) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	c.task = task
	return c, nil
}

func (c *counter) Next(context.Context, int) (component.Flow, error) {
	n, err := increase(c.task.State(), tuple.TextKey("position"))
	if n > 9 {
		return component.Done, err
	}
	emitLine(c.task, tuple.Origin{}, "%d", n)
	if n%3 == 0 && (c.always || firstTime(fmt.Sprint(n))) {
		os.Exit(7)
	}
	return component.More, err
}

func init() { components["counter"] = func() component.Definition { return new(counter) } }

func TestASpoutResumesFromItsPosition(t *testing.T) {
	t.Parallel()
	topology := `"spouts": {"bolt": {RUN(counter), "with": {"always": %t}}}, "bolts": {` + saveLines + "}"
	p := newProject(t, true)
	p.expectIn(p.open(true, fmt.Sprintf(topology, true)).Process(p.Context()), "its process ended 3 times without getting further")
	status := p.runOnce(fmt.Sprintf(topology, false))
	p.expect("the output and restarts", fmt.Sprint(p.read("out.txt"), status.Components[0].Restarts), "1\n2\n3\n4\n5\n6\n7\n8\n9\n3")
}

func init() {
	define("fickle", fixture{step: misbehave, plan: func(plan *component.Plan) {
		plan.Emit("line")
		plan.Keyed = exists(filepath.Join(plan.Dir, "flaky.seen"))
	}})
}

func TestAPluginThatComesBackDifferentEndsTheRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, true)
	p.write("in.txt", "flaky\n")
	run := p.open(true, readLines+`, "bolts": {"bolt": {RUN(fickle), "inputs": ["in"]}}`)
	p.expectIn(run.Process(p.Context()), "the plugin now has other options, outputs or state")
}

type (
	pipeline struct {
		component.Bolt
		component.Pipeline
	}
	flusher struct {
		component.Bolt
		component.Flusher
	}
)

func init() {
	define("tracks", fixture{plan: func(plan *component.Plan) { plan.Tracks, plan.Prints = true, true }})
	define("pipeline", fixture{wrap: func(b component.Bolt) component.Bolt { return pipeline{Bolt: b} }})
	define("flusher", fixture{wrap: func(b component.Bolt) component.Bolt { return flusher{Bolt: b} }})
	define("badplan", fixture{plan: func(*component.Plan) { panic("no plan") }})
}

func TestWhatCannotWorkOutOfProcessIsRefused(t *testing.T) {
	t.Parallel()
	for bolt, want := range map[string]string{
		`RUN(write), "with": {"path": "x"}`: "a plugin cannot be an Outbox",
		`RUN(tracks)`:                       "(?s)cannot set Plan.Tracks.*cannot set Plan.Prints",
		`RUN(pipeline)`:                     "a plugin cannot be a Pipeline",
		`RUN(flusher)`:                      "a plugin cannot be a Flusher",
		`RUN(awkward)`:                      `(?s)the plugin is a spout.*Move it under "spouts"`,
		`RUN(copy), "outputs": ["a", "b"]`:  `(?s)"outputs" does not fit what the plugin emits.*It emits line`,
		`RUN(badplan)`:                      "(?s)it failed while the topology was being checked.*panic: no plan",
	} {
		p := newProject(t, true)
		topology := readLines + `, "bolts": {"bolt": {` + bolt + `, "inputs": ["in"]}}`
		_, err := p.file(topology).Validate(p.Context())
		if err == nil {
			err = p.open(true, topology).Process(p.Context())
		}
		p.expectIn(err, want)
	}
}
