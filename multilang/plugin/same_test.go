package plugin_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
)

func awkwardValues() []tuple.Value {
	everyByte := make([]byte, 256)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	nested := tuple.AppendText(tuple.AppendMapHeader(nil, 1), "k")
	for range tuple.MaxDepth - 1 {
		nested = tuple.AppendListHeader(nested, 1)
	}
	values := []tuple.Value{
		tuple.AppendNull(nil), tuple.AppendBool(nil, true), tuple.AppendBool(nil, false), tuple.AppendNull(nested),
		tuple.AppendInt(nil, math.MinInt64), tuple.AppendInt(nil, math.MaxInt64), tuple.AppendUint(nil, math.MaxUint64),
		tuple.AppendBytes(nil, everyByte), tuple.AppendBytes(nil, nil), tuple.AppendListHeader(nil, 0),
	}
	for _, f := range []float64{0.1, math.NaN(), math.Inf(-1), math.Copysign(0, -1), math.SmallestNonzeroFloat64} {
		values = append(values, tuple.AppendFloat(nil, f))
	}
	for _, text := range []string{"", "naïve 日本語 🍑\u2028", "a\r\nend\n\x00", strings.Repeat("é", 5_000_000)} {
		values = append(values, tuple.AppendText(nil, text))
	}
	return values
}

// awkward is a spout of awkwardValues.
type awkward struct{ task component.Task }

func (*awkward) Declare(*option.Spec)      {}
func (*awkward) Plan(plan *component.Plan) { plan.Emit("value") }

func (*awkward) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	return &awkward{task}, nil
}

func (a *awkward) Next(context.Context, int) (component.Flow, error) {
	for i, value := range awkwardValues() {
		a.task.Output(0).Value(value)
		a.task.Output(0).End(tuple.Origin{Source: &tuple.Source{Spout: "in", File: fmt.Sprint("f", i%3)}, Line: int64(100 - i)})
	}
	return component.Done, nil
}

func init() {
	components["awkward"] = func() component.Definition { return new(awkward) }
	define("copy", fixture{plan: emitsLines, step: func(task component.Task, in *tuple.Batch, row int) error {
		task.Output(0).Value(in.Value(row, 0))
		task.Output(0).End(in.Origin(row))
		return nil
	}})
}

func TestEveryValueAndItsOriginSurvive(t *testing.T) {
	bothWays(t, func(p *project) {
		want, got := awkwardValues(), 0
		p.local["check"] = &fixture{step: func(_ component.Task, in *tuple.Batch, row int) error {
			if !bytes.Equal(in.Value(row, 0), want[got]) || in.Origin(row).String() != fmt.Sprintf("f%d:%d", got%3, 100-got) {
				p.Errorf("value %d arrived as %.50x from %s", got, []byte(in.Value(row, 0)), in.Origin(row))
			}
			got++
			return nil
		}}
		p.runOnce(`"spouts": {"in": {RUN(awkward)}}, "bolts": {"bolt": {RUN(copy), "inputs": ["in"]}, "check": {"use": "check", "inputs": ["bolt"]}}`)
		p.expect("the number of values", strconv.Itoa(got), strconv.Itoa(len(want)))
	})
}

// The files spout and the table bolt use most of Task: state, ownership, wakes, alarms, tables and AfterCommit.
func TestBuiltinsRunAsPlugins(t *testing.T) {
	const topology = `"config": {"topohost.checkpoint.secs": 0.01},
		"spouts": {"in": {RUN(files), "parallelism": 2, "with": {"path": "in", "archive": "done", "settle": "30ms", "include": "file"}}},
		"bolts": {"rows": {RUN(table), "parallelism": 2, "inputs": ["in"], "with": {"table": "t", "row": "{line}", "columns": {"F": "file"}}}}`
	bothWays(t, func(p *project) {
		p.write("in/a", "fig\nplum")
		p.write("in/b", "sloe\n")
		p.runOnce(topology)
		stop := p.start(topology)
		p.write("in/c", "pear\n")
		p.await("the archive", func() bool { return p.read("done/a")+p.read("done/b")+p.read("done/c") == "fig\nplumsloe\npear\n" })
		stop()
		var got, want strings.Builder
		p.must(host.Scan(p.Context(), p.state(), host.RowQuery{Table: "t"}, &got))
		for _, row := range [][]any{{"fig", "a"}, {"pear", "c"}, {"plum", "a"}, {"sloe", "b"}} {
			fmt.Fprintf(&want, `{"row":%q,"cells":{"F:file":%q}}`+"\n", row...)
		}
		p.expect("the table", strings.ReplaceAll(got.String(), " ", ""), want.String())

		_, err := p.file(`"spouts": {"bolt": {RUN(files), "with": {"path": "*.txt"}}}, "bolts": {` + saveLines + "}").Validate(p.Context())
		p.expectIn(err, `spout "bolt" would read this output back`)
	})
}

// tally counts each word. One that ends in "!" is rejected, after it has been counted and emitted.
func tally(task component.Task, in *tuple.Batch, row int) error {
	key := append(in.Key(nil, row, []int{0}), "ending"...)
	n, err := increase(task.State(), key)
	emitLine(task, in.Origin(row), "%s %d", lineOf(in, row), n)
	if strings.HasSuffix(lineOf(in, row), "!") {
		return fmt.Errorf("too loud at count %d", n)
	} else if !task.Owns(key) {
		return errors.New("it is another task's")
	}
	return err
}

func planTally(plan *component.Plan) {
	plan.Keyed, plan.Key, plan.StateShape = true, []string{"line"}, "a tally"
	plan.Emit("line")
}

func init() { define("tally", fixture{plan: planTally, step: tally}) }

func sortedLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

func TestStateOutlastsRunsCachesAndAMoveOutOfProcess(t *testing.T) {
	t.Parallel()
	p := newProject(t, false)
	var input, want strings.Builder
	counts := map[int]int{}
	for run, cacheBytes := range []int{1 << 20, 1 << 10, 1 << 20, 1 << 10} {
		for i := range 3000 {
			word := i * i % 701
			counts[word]++
			fmt.Fprintf(&input, "w%d\n", word)
			fmt.Fprintf(&want, "w%d %d\n", word, counts[word])
		}
		input.WriteString("fig!\nfig!\n")
		p.write("in.txt", input.String())
		p.asPlugin = run == 1 || run == 2
		p.runOnce(fmt.Sprintf(`"config": {"topohost.state.cache.bytes": %d}, %s,
			"bolts": {"bolt": {RUN(tally), "parallelism": %d, "inputs": ["in"]}, %s}`, cacheBytes, readLines, 1+run%3, saveLines))
		p.expect("the output", sortedLines(p.read("out.txt")), sortedLines(want.String()))
	}
	p.expect("the number of undone counts", strconv.Itoa(strings.Count(p.dead(), "too loud at count 1")), "8")
	p.expectIn(p.dead(), `"file":"in.txt","line":6004},"tuple":{"line":"fig!"}`)
}

func init() {
	define("router", fixture{
		plan: func(plan *component.Plan) {
			fields := []string{"line"}
			plan.Outputs = []component.Stream{{Name: "even", Fields: fields}, {Name: "odd", Fields: fields}, {Name: "direct", Fields: fields}}
			plan.Addresses = true
		},
		step: func(task component.Task, in *tuple.Batch, row int) error {
			n, _ := strconv.Atoi(lineOf(in, row))
			out := task.Output(n % 2)
			out.Value(in.Value(row, 0))
			out.End(in.Origin(row))
			out, err := task.OutputTo(2, 1+n%3) // "a" sorts first, so its tasks are 1 and 2.
			if err == nil {
				out.Value(in.Value(row, 0))
				out.End(in.Origin(row))
			}
			return err
		},
	})
}

func TestStreamsKeepTheirOrderAndDirectEmitsTheirTask(t *testing.T) {
	bothWays(t, func(p *project) {
		var direct [2]string
		p.local["note"] = &fixture{step: func(task component.Task, in *tuple.Batch, row int) error {
			direct[task.Index()] += lineOf(in, row)
			return nil
		}}
		p.write("in.txt", "0\n1\n2\n3\n4\n6\n7\n")
		p.runOnce(readLines + `, "bolts": {"bolt": {RUN(router), "inputs": ["in"]},
			"a": {"use": "note", "parallelism": 2, "inputs": [{"from": "bolt", "stream": "direct", "grouping": "direct"}]},
			"save": {"use": "write", "with": {"path": "out.txt"}, "inputs": [{"from": "bolt", "stream": "even"}, {"from": "bolt", "stream": "odd"}]}}`)
		p.expect("the output", p.read("out.txt"), "0\n1\n3\n4\n6\n7\n")
		p.expect("what the tasks got", fmt.Sprint(direct), "[036 147]")
		p.expectIn(p.dead(), `each tuple must name one of the tasks \[1 2\]`)
	})
}

func init() {
	define("summary", fixture{
		plan: func(plan *component.Plan) {
			plan.Emit("line")
			plan.Tick = time.Hour
		},
		step: func(task component.Task, _ *tuple.Batch, _ int) error {
			folder, err := task.Folder()
			task.Measure("seen", 2)
			task.Log().With("a", 1).Warn("noted", "b", true)
			return errors.Join(err, os.WriteFile(filepath.Join(folder, "mine"), nil, 0o666))
		},
		tick: func(task component.Task) error {
			emitLine(task, tuple.Origin{}, "tick, once %t", task.Once())
			return nil
		},
		finish: func(task component.Task) (bool, error) {
			part, err := increase(task.State(), tuple.TextKey("parts"))
			emitLine(task, tuple.Origin{}, "part %d", part)
			return part == 3, err
		},
	})
}

func TestTicksFinishLogsAndMetrics(t *testing.T) {
	bothWays(t, func(p *project) {
		p.write("in.txt", "fig\nplum\n")
		status := p.runOnce(readLines + `, "bolts": {"bolt": {RUN(summary), "inputs": ["in"], "outputs": ["renamed"]}, ` + saveLines + "}")
		p.expect("the output and dead letters", p.read("out.txt")+p.dead(), "tick, once true\npart 1\npart 2\npart 3\n")
		p.expectIn(&p.log, `level=WARN msg=noted component=.* a=1 b=true`)
		p.expectIn(fmt.Sprint(status.Components[1].Metrics), `seen.* 4\b`)
	})
}

func TestEmitsStayAnchored(t *testing.T) {
	bothWays(t, func(p *project) {
		var before, after []*acker.Tree
		noteIn := func(trees *[]*acker.Tree) *fixture {
			return &fixture{plan: emitsLines, step: func(task component.Task, in *tuple.Batch, row int) error {
				*trees = append(*trees, in.Origin(row).Tree)
				emitLine(task, in.Origin(row), "seen")
				return nil
			}}
		}
		p.local["before"], p.local["after"] = noteIn(&before), noteIn(&after)
		p.write("in.txt", "fig\nplum\nsloe\n")
		p.runOnce(`"guarantee": "at-least-once", ` + readLines + `, "bolts": {"before": {"use": "before", "inputs": ["in"]},
			"bolt": {RUN(copy), "inputs": ["before"]}, "after": {"use": "after", "inputs": ["bolt"]}}`)
		if len(before) != 3 || slices.Contains(before, nil) || !slices.Equal(before, after) {
			p.Errorf("the trees are %v before the bolt and %v after it", before, after)
		}
	})
}

func TestABoltCanBeInACycle(t *testing.T) {
	bothWays(t, func(p *project) {
		p.local["shorten"] = &fixture{plan: emitsLines, step: func(task component.Task, in *tuple.Batch, row int) error {
			if line := lineOf(in, row); len(line) > 1 {
				emitLine(task, in.Origin(row), "%s", line[1:])
			}
			return nil
		}}
		p.write("in.txt", "fig\nox\n")
		p.runOnce(readLines + `, "bolts": {"bolt": {RUN(copy), "inputs": ["in", "shorten"]},
			"shorten": {"use": "shorten", "inputs": ["bolt"]}, ` + saveLines + "}")
		p.expect("the output", sortedLines(p.read("out.txt")), "fig\ng\nig\nox\nx\n")
	})
}

func init() {
	define("patient", fixture{
		plan: func(plan *component.Plan) { plan.Tick = time.Hour },
		tick: func(task component.Task) (err error) {
			for ; err == nil; time.Sleep(time.Millisecond) {
				err = task.Waiting(errors.New("the store is down"))
			}
			return err
		},
	})
}

func TestAnErrorEndsTheRunAndWaitingGivesUp(t *testing.T) {
	bothWays(t, func(p *project) {
		p.write("in.txt", "fig\n")
		run := p.open(true, `"config": {"topohost.give.up.secs": 0.05}, `+readLines+`, "bolts": {"bolt": {RUN(patient), "inputs": ["in"]}}`)
		p.expectIn(run.Process(p.Context()), `^bolt "bolt": gave up after waiting .*: the store is down`)
		p.expectIn(&p.log, "waiting: the store is down")
	})
}

func TestWrongOptionsGetTheSameMessages(t *testing.T) {
	bothWays(t, func(p *project) {
		_, err := p.file(`"spouts": {"in": {RUN(files), "with":
			{"path": "x", "setle": "1s", "include": 7}}, "ok": {"use": "files", "with": {"path": "x"}}}, "bolts": {"rows": {RUN(table), "inputs": ["ok"], "with":
			{"table": "t", "row": "{lime}", "columns": {"F": "line"}}}}`).Validate(p.Context())
		p.expectIn(err, `topology.json:2:18: spout "in": unknown key "setle"`, `Did you mean "settle"\?`,
			`topology.json:2:44: spout "in": "include" must be a list of names, not 7`,
			`topology.json:3:26: bolt "rows": its row key has field "lime", which "ok" does not emit`, "3 problems")
	})
}
