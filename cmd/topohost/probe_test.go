package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/unstable/api"
)

const probedFunctions = `
import itertools, time, topohost

def sentences():
    for n in itertools.count():
        time.sleep(0.002)
        yield n, f"hot hot hot <b>{n % 50}</b>"

@topohost.bolt(emits={"default": ["word"], "sizes": ["size", "padding"]})
def split(text: str):
    yield topohost.to("sizes", 2**63 - 1, "é" * 50_000)
    yield from text.split()

def leak(n: int, *, password: str):
    return f"with {password}"

def nap(n: int):
    time.sleep(0.001)
    raise topohost.Reject(f"no use for {n}")
`

const probedTopology = `{"name": "probed",
	"spouts": {"sentences": {"python": "f.py:sentences", "outputs": ["n", "text"]}},
	"bolts": {
		"split": {"python": "f.py:split", "inputs": ["sentences"]},
		"nap": {"python": "f.py:nap", "inputs": ["sentences"]},
		"leak": {"python": "f.py:leak", "outputs": ["said"], "with": {"password": "open-sesame"}, "inputs": ["sentences"]},
		"leaks": {"use": "count", "with": {"by": ["said"]}, "inputs": ["leak"]},
		"count": {"use": "count", "with": {"by": ["word"]}, "parallelism": 2, "inputs": ["split"]},
		"save": {"use": "table", "with": {"table": "t", "row": "{word}", "columns": {"f": ["count"]}}, "inputs": ["count"]}}}`

func TestProbesShowTuplesOnTheirWay(t *testing.T) {
	t.Parallel()
	p := newProject(t, "msgpack")
	p.write("f.py", probedFunctions)
	p.write("topology.json", probedTopology)
	s := p.serve()
	for name, test := range map[string]func(*served){
		"tap": testTap, "long values": testTapCutsLongValues, "trace": testTrace, "skew": testSkew,
		"mistakes": testProbeMistakes, "secrets": testProbesHideSecrets,
	} {
		t.Run(name, func(t *testing.T) {
			own := *s
			own.T = t
			test(&own)
		})
	}
}

func testTap(s *served) {
	lines := strings.Split(strings.TrimSpace(s.run(exitDone, "tap", "sentences", "--limit", "3")), "\n")
	for _, line := range lines {
		var tuple struct{ N int }
		must(s.T, json.Unmarshal([]byte(line), &tuple))
		if want := fmt.Sprintf(`{"n":%d,"text":"hot hot hot <b>%d</b>"}`, tuple.N, tuple.N%50); line != want || len(lines) != 3 {
			s.Errorf("%s among %d lines, want %s among 3", line, len(lines), want)
		}
	}
	if got := s.run(exitDone, "tap", "split", "--input", "--limit", "1"); !strings.Contains(got, `"text":"hot`) {
		s.Errorf("the input of split: %s", got)
	}
	if got := s.run(exitDone, "tap", "save", "--limit", "1"); !strings.Contains(got, `"count":`) {
		s.Errorf("the input of a sink: %s", got)
	}
}

func testTapCutsLongValues(s *served) {
	var sample api.Sample
	must(s.T, json.Unmarshal([]byte(s.run(exitDone, "tap", "split", "--stream", "sizes", "--details", "--limit", "1")), &sample))
	shown := string(sample.Tuple)
	if !sample.Abridged || sample.Stream != "sizes" || !strings.Contains(sample.Place, "sentences") || len(shown) > 64<<10 ||
		!strings.HasPrefix(shown, `{"size":9223372036854775807,"padding":"éé`) || !strings.HasSuffix(shown, `é…"}`) {
		s.Errorf("%d bytes: %.200v", len(shown), sample)
	}
}

func testTrace(s *served) {
	var trace api.Trace
	body := s.get("/api/trace?seconds=60", &trace)
	if !trace.Finished || trace.Spans[0].Component != "sentences" {
		s.Fatal(body)
	}
	var record struct{ N int }
	must(s.T, json.Unmarshal(trace.Spans[0].Samples[0].Tuple, &record))
	received, parents := map[string]int{}, map[string]string{"split": "sentences", "nap": "sentences", "count": "split", "save": "count", "leak": "sentences", "leaks": "leak"}
	for _, span := range trace.Spans[1:] {
		received[span.Component] += span.Received
		if trace.Spans[span.Parent].Component != parents[span.Component] || span.QueuedMS < 0 || span.EndedMS < span.BeganMS || span.EndedMS > trace.TotalMS {
			s.Errorf("%+v in %s", span, body)
		}
		if span.Component == "nap" && (span.EndedMS-span.BeganMS < 1 || !strings.HasSuffix(span.Error, fmt.Sprint("no use for ", record.N))) {
			s.Errorf("record %d took a nap and was rejected, but: %+v", record.N, span)
		}
	}
	if received["split"] != 1 || received["nap"] != 1 || received["count"] != 4 || received["save"] == 0 {
		s.Errorf("received %v in %s", received, body)
	}
}

func testSkew(s *served) {
	var skew api.Skew
	if !eventually(func() bool { s.get("/api/skew?component=count&seconds=0.3", &skew); return skew.Tuples >= 40 }) {
		s.Fatalf("%+v", skew)
	}
	hot := skew.Keys[0]
	if string(hot.Key) != `["hot"]` || hot.Share < 0.6 || hot.Share > 0.9 || !slices.Equal(skew.Fields, []string{"word"}) ||
		skew.ByTask[hot.Task] <= skew.ByTask[1-hot.Task] || skew.ByTask[0]+skew.ByTask[1] != skew.Tuples {
		s.Errorf("three words in four are hot, but: %+v", skew)
	}
}

func testProbesHideSecrets(s *served) {
	var skew string
	eventually(func() bool {
		skew = s.get("/api/skew?component=leaks&seconds=0.1", nil)
		return strings.Contains(skew, "with ")
	})
	for _, shown := range []string{skew, s.get("/api/trace?seconds=60", nil), s.run(exitDone, "tap", "leak", "--limit", "1")} {
		if !strings.Contains(shown, "with ***") || strings.Contains(shown, "sesame") {
			s.Error(shown)
		}
	}
}

func testProbeMistakes(s *served) {
	s.expect(http.MethodGet, "/api/tap?component=splt", http.StatusNotFound, `Did you mean \"split\"?`)
	s.expect(http.MethodGet, "/api/tap?component=split&stream=size", http.StatusNotFound, `Did you mean \"sizes\"?`)
	s.expect(http.MethodGet, "/api/tap?component=split&rate=NaN", http.StatusBadRequest, "rate must be a number above 0 and up to 10000")
	s.expect(http.MethodGet, "/api/tap?component=split&rat=1", http.StatusBadRequest, `unknown parameter \"rat\"`)
	s.expect(http.MethodGet, "/api/tap?component=split&side=input", http.StatusBadRequest, `Did you mean \"input\"?`)
	s.expect(http.MethodGet, "/api/tap?component=sentences&input=true", http.StatusBadRequest, "has no input")
	s.expect(http.MethodGet, "/api/trace?component=save", http.StatusBadRequest, "emits nothing")
	s.expect(http.MethodGet, "/api/skew", http.StatusBadRequest, "name a component")
	s.run(exitMistake, "tap", "splt")
}

func TestTapGivesEveryTupleOfASlowStreamAndEndsWithTheRun(t *testing.T) {
	p := newCopyProject(t)
	p.run(exitNotRunning, "tap", "in")
	s := p.serve()
	if !eventually(func() bool { return len(p.scan("t")) == 1 }) {
		t.Fatal("nothing was saved")
	}
	s.expect(http.MethodGet, "/api/trace?seconds=0.05", http.StatusNotFound, "within 50ms")

	var tapped strings.Builder
	tap := p.command("tap", "in")
	tap.Stdout = &tapped
	stderr, err := tap.StderrPipe()
	must(t, err)
	must(t, tap.Start())
	said := bufio.NewReader(stderr)
	if line, _ := said.ReadString('\n'); !strings.HasPrefix(line, `tapping "in"`) {
		t.Fatal(line)
	}
	p.write("in.txt", "fig\nplum\n\x1b[2Jpear\n")
	if !eventually(func() bool { return len(p.scan("t")) == 3 }) {
		t.Fatal("the new lines were not saved")
	}
	s.stop()
	rest, _ := io.ReadAll(said)
	must(t, tap.Wait())
	if want := `{"line":"plum"}` + "\n" + `{"line":"\u001b[2Jpear"}` + "\n"; tapped.String() != want || string(rest) != "the run has ended\n" {
		t.Errorf("tapped %q and said %q, want %q", tapped.String(), rest, want)
	}
}

func TestTapsThatNobodyReadsAreLimitedAndHoldNothingUp(t *testing.T) {
	p := newCopyProject(t)
	s := p.serve()
	for _, rate := range append(slices.Repeat([]string{"1"}, 31), "10000") {
		response, err := s.client.Get(s.url + "/api/tap?component=in&rate=" + rate)
		must(t, err)
		defer response.Body.Close()
	}
	s.expect(http.MethodGet, "/api/tap?component=in", http.StatusTooManyRequests, "32 taps")
	p.write("in.txt", "fig\n"+strings.Repeat(strings.Repeat("x", 30_000)+"\n", 400)+"last\n")
	if !eventually(func() bool { return strings.Contains(p.run(exitDone, "scan", "t", "--prefix", "last"), "last") }) {
		t.Error("the taps held the topology up")
	}
	if status := s.stop(); status != exitDone {
		t.Errorf("exit status %d", status)
	}
}
