package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/topohost/topohost/host/unstable/api"
)

// awkwardName is that of the count in testdata/figures/topology.json.
const awkwardName = "a/b \"c\"\\\n"

func newFiguresProject(t *testing.T) project {
	t.Parallel()
	p := newProject(t, "msgpack")
	must(t, os.CopyFS(p.dir, os.DirFS("testdata/figures")))
	byHand, err := os.ReadFile("testdata/multilang/byhand.py")
	must(t, err)
	p.write("byhand.py", string(byHand))
	return p
}

// countsOf lists what each named component has executed, emitted, transferred, acked and failed.
func countsOf(s api.Status, names ...string) string {
	var all []string
	for _, name := range names {
		f := figuresOf(s, name)
		all = append(all, fmt.Sprint(f.Executed, f.Emitted, f.Transferred, f.Acked, f.Failed))
	}
	return strings.Join(all, ", ")
}

func figuresOf(s api.Status, name string) api.Component {
	return s.Components[slices.IndexFunc(s.Components, func(c api.Component) bool { return c.Name == name })]
}

// awaitFigures returns the first status of which describe gives want.
func (s *served) awaitFigures(want any, describe func(api.Status) any) (status api.Status) {
	s.Helper()
	if !eventually(func() bool {
		status = api.Status{}
		s.get("/api/status", &status)
		return describe(status) == want
	}) {
		s.Fatalf("got %v, want %v, in %s", describe(status), want, s.get("/api/status", nil))
	}
	return status
}

func (s *served) awaitCounts(want string, names ...string) api.Status {
	s.Helper()
	return s.awaitFigures(want, func(status api.Status) any { return countsOf(status, names...) })
}

func atLeast(t *testing.T, what string, got, least float64) {
	t.Helper()
	if got < least {
		t.Errorf("%s is %v, want at least %v", what, got, least)
	}
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func TestFiguresOfAKnownJob(t *testing.T) {
	p := newFiguresProject(t)
	p.write("in.txt", strings.Repeat("fig\n", 20)+"bad\nslow\n"+strings.Repeat("plum\n", 19)+"bad\n")
	s := p.serve()
	s.awaitCounts("0 42 42 42 0, 42 81 321 40 2, 240 240 0 240 0", "in", "nap", "everyone")
	status := s.awaitFigures("81 2 [3 40 80]", func(status api.Status) any {
		var own []float64
		for _, metric := range figuresOf(status, "nap").Metrics {
			own = append(own, metric.Value)
		}
		slices.Sort(own)
		return fmt.Sprint(figuresOf(status, awkwardName).Acked, status.DeadLetters, own)
	})

	nap := figuresOf(status, "nap")
	atLeast(t, "the time in the child", nap.ChildSeconds, 0.3)
	atLeast(t, "the mean execute latency", nap.ExecuteLatency.Mean, (39*5+200)/42.0)
	atLeast(t, "the median execute latency", nap.ExecuteLatency.P50, 5)
	atLeast(t, "the 99th percentile of execute latency", nap.ExecuteLatency.P99, 200)
	atLeast(t, "the longest process latency", nap.ProcessLatency.Max, 200)
	atLeast(t, "the longest complete latency", figuresOf(status, "in").CompleteLatency.Max, 200)
	atLeast(t, "the time at work", nap.Capacity*status.WindowSeconds, 0.19)
	same(t, "the tasks' tuples", nap.Tasks[0].Executed+nap.Tasks[1].Executed, 42)
	same(t, "the streams", nap.Streams, "[{default [word] 80 0 0} {rare [word] 1 0 0}]")
	var edges []string
	for _, e := range status.Edges {
		edges = append(edges, fmt.Sprintf("%s %s %s %d %d %d %d", e.From, e.Stream, e.Grouping, e.Tuples, e.Executed, e.Acked, e.Failed))
	}
	slices.Sort(edges)
	same(t, "the edges", edges, "[in default shuffle 42 42 40 2 nap default all 240 240 240 0 nap default fields 80 80 80 0 nap rare fields 1 1 1 0]")

	checkPrometheus(t, s)
	checkStormRoutes(t, s)
	checkHistory(t, s)
}

func checkHistory(t *testing.T, s *served) {
	var history api.History
	var status api.Status
	if !eventually(func() bool {
		s.get("/api/status?window=1", &status)
		s.get("/api/history?component=nap", &history)
		last := len(history.Points) - 1
		return countsOf(status, "nap") == "0 0 0 0 0" && last > 0 && history.Points[last].InRate == 0
	}) {
		t.Fatalf("the last second has the counts %s, and the history is %v", countsOf(status, "nap"), history)
	}
	executed, previous := 0.0, status.Started
	for _, point := range history.Points {
		executed, previous = executed+point.InRate*point.Time.Sub(previous).Seconds(), point.Time
	}
	same(t, "the tuples under the chart", fmt.Sprintf("%.0f", executed), 42)
	s.expect(http.MethodGet, "/api/history?component=nop", http.StatusNotFound, `there is no component \"nop\"`)
	s.expect(http.MethodGet, "/api/status?window=10m", http.StatusBadRequest, "window must be a whole number")
}

func TestFiguresOfTrees(t *testing.T) {
	s := newFiguresProject(t).serve("trees.json")
	status := s.awaitCounts("0 10 10 9 1, 10 0 0 9 1", "numbers", "judge")
	numbers, judge := figuresOf(status, "numbers"), figuresOf(status, "judge")
	same(t, "the streams", numbers.Streams, "[{default [n] 5 5 0} {odd [n] 5 4 1}]")
	atLeast(t, "the mean complete latency", numbers.CompleteLatency.Mean, 5)
	atLeast(t, "the mean process latency", judge.ProcessLatency.Mean, 5)
	atLeast(t, "the spout's time in the child", numbers.ChildSeconds, 1e-6)
	checkStormErrors(s)
}

func TestTimeInEveryKindOfChild(t *testing.T) {
	for _, kind := range []struct{ name, language, definition string }{
		{"python", "Python", `"python": "bolts.py:pause"`},
		{"ruby", "Ruby", `"ruby": "bolts.rb:pause"`},
		{"command", "Python", `"command": ["python3", "classic.py", "bolt"]`},
		{"lines", "Shell", `"script": ["sh", "-c", "while read l; do sleep 0.005; echo $l; done"], "with": {"per": "line"}`},
		{"batches", "Shell", `"script": ["sh", "-c", "while read l; do sleep 0.005; done"], "with": {"per": "batch"}`},
		{"plugin", "Go", `"plugin": "noisy"`},
	} {
		t.Run(kind.name, func(t *testing.T) {
			p := newFiguresProject(t)
			switch kind.name {
			case "ruby":
				needRuby(t, "json")
				p.write("bolts.rb", "def pause(line)\n  sleep 0.005\n  nil\nend\n")
			case "plugin":
				must(t, buildPlugins())
			}
			p.write("in.txt", strings.Repeat("pause\n", 40))
			p.write("topology.json", `{"name": "kinds", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
				"bolts": {"pause": {`+kind.definition+`, "inputs": ["in"]}}}`)
			status := p.serve().awaitFigures("40 true", func(status api.Status) any {
				bolt := figuresOf(status, "pause")
				return fmt.Sprint(bolt.Acked, bolt.Child.MemoryBytes > 0 || kind.name == "batches")
			})
			bolt := figuresOf(status, "pause")
			same(t, "the language", bolt.Language, kind.language)
			// The host's reader may be held up, and then estimates.
			atLeast(t, "the time in the child", bolt.ChildSeconds, 0.2/2)
			atLeast(t, "the mean execute latency", bolt.ExecuteLatency.Mean, 5.0/2)
			atLeast(t, "the mean process latency", bolt.ProcessLatency.Mean, 5)
		})
	}
}

func TestRestartsCPUAndWatermarkLag(t *testing.T) {
	p := newFiguresProject(t)
	p.write("in.txt", strings.Repeat(time.Now().Add(-time.Hour).Format(time.RFC3339)+"\n", 10))
	p.write("topology.json", `{"name": "lag", "config": {"topohost.checkpoint.secs": 0.02},
		"spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
		"bolts": {"dies": {"python": "bolts.py:burn_and_die_once", "inputs": ["in"]},
		          "late": {"use": "count", "with": {"by": ["line"], "window": "1m", "time": "line", "lateness": "1m"}, "inputs": ["in"]}}}`)
	s := p.serve()
	status := s.awaitFigures("10 1 true", func(status api.Status) any {
		dies := figuresOf(status, "dies")
		return fmt.Sprint(dies.Acked, dies.Restarts, figuresOf(status, "late").WatermarkLagSeconds != nil)
	})
	atLeast(t, "the time in the child that died", figuresOf(status, "dies").ChildSeconds, 0.2)
	atLeast(t, "the watermark's lag", *figuresOf(status, "late").WatermarkLagSeconds, 3600)
	if !eventually(func() bool { return s.scrape().sum("topohost_child_cpu_seconds_total", "component", "dies") >= 0.2 }) {
		t.Error("the CPU time of the process that died is not counted")
	}
}

func TestFiguresOutlastARebalance(t *testing.T) {
	p := newFiguresProject(t)
	lines := strings.Repeat("fig\n", 12)
	p.write("in.txt", lines)
	s := p.serve()
	s.awaitCounts("12 24 96 12 0", "nap")
	s.expect(http.MethodGet, "/metrics", http.StatusOK, `topohost_tasks{component="everyone",topology="known figures"} 3`)
	if status, answer := s.request(http.MethodPost, "/api/rebalance", `{"parallelism": {"nap": 3, "everyone": 1}}`); status != http.StatusOK {
		t.Fatal(answer)
	}
	p.write("in.txt", lines+lines)
	status := s.awaitCounts("0 24 24 24 0, 24 48 144 24 0, 96 96 0 96 0", "in", "nap", "everyone")
	same(t, "the tasks", []int{len(figuresOf(status, "nap").Tasks), len(figuresOf(status, "everyone").Tasks)}, "[3 1]")
	atLeast(t, "the time in the children", figuresOf(status, "nap").ChildSeconds, 24*0.005*3/4)
	same(t, "Prometheus's count", s.scrape().sum("topohost_executed_tuples_total", "component", "everyone"), 96)
	s.expectStorm("topology/known%20figures/component/everyone", "executors 1\nboltStats.600.acked 96")
}

func TestTheSlowBoltIsTheBottleneck(t *testing.T) {
	p := newFiguresProject(t)
	p.write("topology.json", `{"name": "narrow", "spouts": {"in": {"python": "bolts.py:endless", "outputs": ["line"]}},
		"bolts": {"quick": {"use": "filter", "with": {"where": "true"}, "inputs": ["in"]},
		          "slow": {"python": "bolts.py:pause", "inputs": ["quick"]}}}`)
	s := p.serve()
	status := s.awaitFigures("slow true true", func(status api.Status) any {
		if status.Bottleneck == nil {
			return "none"
		}
		slow := figuresOf(status, "slow")
		return fmt.Sprint(status.Bottleneck.Component, " ", slow.Queued > 0, slow.InRate > 0 && status.Edges[1].Rate > 0)
	})
	if reason := status.Bottleneck.Reason; !strings.Contains(reason, "is at work") {
		t.Errorf("the reason is %q", reason)
	}
}
