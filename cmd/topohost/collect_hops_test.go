package main

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var hopSeeds = flag.Uint64("hop-seeds", 1, "how many runs of two hops with kills to try")

// newSending returns a project that sends the lines of in.txt with the given options.
func newSending(t *testing.T, options string) project {
	p := newProject(t, "json")
	p.write("topology.json", `{"name": "sending", "config": {"topohost.checkpoint.secs": 0.02},
		"spouts": {"in": {"use": "files", "with": {"path": "in.txt", "settle": "0s"}}},
		"bolts": {"send": {"use": "http", "inputs": ["in"], "with": {`+options+`}}}}`)
	return p
}

// A flakyLink has one address for a spout that gets a new one with each run, and loses every so many of its answers.
type flakyLink struct {
	url    string
	to     atomic.Pointer[string]
	passed atomic.Int64
}

func newFlakyLink(t *testing.T, losing int64) *flakyLink {
	link, transport := new(flakyLink), &http.Transport{DisableKeepAlives: true}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		onward, _ := http.NewRequest(request.Method, request.URL.Path, request.Body)
		to := link.to.Load()
		if to == nil {
			panic(http.ErrAbortHandler)
		}
		onward.URL.Scheme, onward.URL.Host, onward.Header = "http", *to, request.Header
		response, err := transport.RoundTrip(onward)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		defer response.Body.Close()
		if request.Method == http.MethodPost && link.passed.Add(1)%losing == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(response.StatusCode)
	}))
	t.Cleanup(server.Close)
	link.url = server.URL
	return link
}

// A hop is a host that the link leads to.
type hop struct {
	*served
	link *flakyLink
}

func startHop(p project, link *flakyLink, args ...string) *hop {
	h := &hop{p.serve(args...), link}
	link.to.Store(new(h.addressOf("http")))
	return h
}

func (h *hop) kill() {
	h.link.to.Store(nil) // Its port may go to another.
	h.served.kill()
}

func TestTwoHopsAreExactThroughKillsAndLostAnswers(t *testing.T) {
	t.Parallel()
	for seed := range *hopSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { testTwoHops(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func testTwoHops(t *testing.T, rng *rand.Rand) {
	const rounds, each = 6, 500
	toCollector, toRelay := newFlakyLink(t, 7), newFlakyLink(t, 5)
	collector := startHop(newCollecting(t, "http", `"fields": ["line"]`), toCollector)
	p := newProject(t, "json")
	p.write("topology.json", `{"name": "relay", "config": {"topohost.checkpoint.secs": 0.02}, "spouts": {"in": {"use": "http", "with": {"address": 0}}},
		"bolts": {"send": {"use": "http", "inputs": ["in"], "with": {"url": "`+toCollector.url+`", "value": "event", "batch": 37}}}}`)
	relay := startHop(p, toRelay)
	sending := newSending(t, `"url": "`+toRelay.url+`", "batch": 50`)
	sending.write("in.txt", "")
	agent := sending.serve()
	input, err := os.OpenFile(filepath.Join(sending.dir, "in.txt"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer input.Close()
	for round, victim := range rng.Perm(rounds) {
		link := []*flakyLink{toRelay, toRelay, toCollector}[victim%3]
		due := link.passed.Load() + 1 + rng.Int64N(8)
		_, err := input.WriteString(eachNumber("%d", round*each, (round+1)*each))
		if must(t, err); !eventually(func() bool { return link.passed.Load() >= due }) {
			t.Fatal("nothing is sent")
		}
		switch time.Sleep(time.Duration(rng.IntN(5000)) * time.Microsecond); victim % 3 {
		case 0:
			agent.kill()
			agent = sending.serve()
		case 1:
			relay.kill()
			relay = startHop(relay.project, toRelay)
		case 2:
			collector.kill()
			collector = startHop(collector.project, toCollector)
		}
	}
	want := eachNumber(`{"line":"%d"}`, 0, rounds*each)
	collector.awaitOutput(want)

	agent.kill()
	sending.write("in.txt", "0\n")
	sending.run(exitDone, "run", "--once", "--fresh")
	collector.awaitOutput(want + `{"line":"0"}` + "\n")
}

func TestAHostThatRestartsWhileItsSinkIsDownStillTakesEvents(t *testing.T) {
	t.Parallel()
	link, p := newFlakyLink(t, 1000), newProject(t, "json")
	p.write("topology.json", `{"name": "agent", "config": {"topohost.checkpoint.secs": 0.02, "topohost.give.up.secs": 0.1},
		"spouts": {"in": {"use": "tcp", "with": {"address": 0}}},
		"bolts": {"send": {"use": "http", "inputs": ["in"], "with": {"url": "`+link.url+`"}}}}`)
	p.fails(exitFailed, "cannot reach "+link.url, "run")
	collector := startHop(newCollecting(t, "http", `"fields": ["line"]`), link)
	p.run(exitDone, "run", "--once")
	collector.kill()
	for i, said := range []string{"it has answered before", "waiting: cannot reach"} {
		agent := p.serve()
		agent.awaitLog(said)
		if !sendAll(dialSpout(t, "tcp", agent.addressOf("tcp")), eachNumber("%d", 100*i, 100*i+100)) {
			t.Fatal("the lines were not taken")
		}
		agent.awaitLog("waiting: cannot reach")
		agent.kill()
	}
	p.fails(exitFailed, "gave up after waiting", "run", "--once")
	collector = startHop(collector.project, link, "--fresh")
	p.run(exitDone, "run", "--once")
	collector.awaitOutput(eachNumber(`{"line":"%d"}`, 0, 200))
}

// A webhook is a server that knows nothing of topohost.
type webhook struct {
	url string
	sync.Mutex
	taken, keys []string
}

// newWebhook takes the requests for which answer gives 0.
func newWebhook(t *testing.T, answer func(w http.ResponseWriter, request *http.Request, body string) int) *webhook {
	hook := new(webhook)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		hook.Lock()
		defer hook.Unlock()
		if body, _ := io.ReadAll(request.Body); request.Method == http.MethodOptions {
			w.WriteHeader(http.StatusForbidden)
		} else if status := answer(w, request, string(body)); status != 0 {
			hook.keys = append(hook.keys, request.Header.Get("Idempotency-Key"))
			http.Error(w, "not like that", status)
		} else {
			hook.keys, hook.taken = append(hook.keys, request.Header.Get("Idempotency-Key")), append(hook.taken, string(body))
		}
	}))
	t.Cleanup(server.Close)
	hook.url = server.URL
	return hook
}

func (h *webhook) expect(t *testing.T, want ...string) {
	t.Helper()
	h.Lock()
	defer h.Unlock()
	if !slices.Equal(h.taken, want) {
		t.Errorf("the server took %q, want %q", h.taken, want)
	}
	h.taken = nil
}

func TestHTTPSinkRetriesAndSetsAsideOnlyWhatIsRefused(t *testing.T) {
	t.Parallel()
	statuses := []int{http.StatusInternalServerError, http.StatusFound, http.StatusTooManyRequests}
	var mended atomic.Bool
	var notBefore time.Time
	hook := newWebhook(t, func(w http.ResponseWriter, request *http.Request, body string) (status int) {
		if time.Now().Before(notBefore) || request.URL.Path != "/hook" || request.Header.Get("X-Team") != "shop" || request.Header.Get("Content-Type") != "application/json" {
			t.Errorf("%s with %v came %s early", request.URL, request.Header, time.Until(notBefore))
		}
		if w.Header().Set("Location", "/elsewhere"); len(statuses) > 0 {
			if status, statuses = statuses[0], statuses[1:]; status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "1")
				notBefore = time.Now().Add(time.Second)
			}
		} else if strings.Contains(body, "bad") && !mended.Load() {
			status = http.StatusUnprocessableEntity
		}
		return status
	})
	p := newSending(t, `"url": "`+hook.url+`/hook", "headers": {"X-Team": "shop"}, "format": "list", "value": "line", "batch": 4`)
	p.write("topology.json", strings.Replace(p.read("topology.json"), "0.02", "60", 1))
	p.write("in.txt", "a\nb\nbad\nc\nd\n")
	p.run(exitDeadLetters, "run", "--once")
	hook.expect(t, "[\"a\"\n,\"b\"\n]", "[\"c\"\n]", "[\"d\"\n]")
	if keys := slices.Compact(slices.Clone(hook.keys)); len(keys) != len(hook.keys)-3 || len(slices.Compact(slices.Sorted(slices.Values(keys)))) != len(keys) {
		t.Errorf("only a repeated request should have the same key: %q", hook.keys)
	}
	p.awaitLetters(`answered 422 Unprocessable Entity: not like that`)
	mended.Store(true)
	p.run(exitDone, "dead", "replay")
	hook.expect(t, "[\"bad\"\n]")
}

func TestHTTPSinkResumesADeliveryWhereItStoppedEvenAfterAnEdit(t *testing.T) {
	t.Parallel()
	hook := newWebhook(t, func(_ http.ResponseWriter, request *http.Request, body string) int {
		if strings.Contains(body, "plum") && request.Header.Get("Content-Type") == "application/json" {
			return http.StatusUnsupportedMediaType
		}
		return 0
	})
	p := newSending(t, `"url": "`+hook.url+`", "format": "${FORMAT}"`)
	p.write("topology.json", strings.Replace(p.read("topology.json"), "0.02", `60, "topohost.give.up.secs": 0.1`, 1))
	p.write("in.txt", "fig\nplum\npear\n")
	p.fails(exitFailed, "415 Unsupported Media Type", "run", "--once", "--set", "FORMAT=single")
	hook.expect(t, `{"line":"fig"}`+"\n")
	p.run(exitDone, "run", "--once", "--set", "FORMAT=lines")
	hook.expect(t, "plum\npear\n")
}

func TestCollectorExampleFilesLogsByDayAndHost(t *testing.T) {
	t.Parallel()
	p := newProject(t, "json")
	testCollectorExample(p, "archive", func(name string) string { return p.read("archive/" + name) })
}

func TestCollectorExampleFilesLogsInHDFS(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	testCollectorExample(newProject(t, "json"), h.url("logs"), func(name string) string { return h.read("logs/" + name) })
}

func testCollectorExample(p project, archive string, read func(name string) string) {
	p.env = append(p.env, "COLLECTOR_TOKEN="+testToken)
	began := time.Now()
	collector := p.serve(fromRoot(p.T, "examples/collector/collector.json"), "--state", "collector", "--set", "LISTEN=0", "--set", "ARCHIVE="+archive)
	agent := p.serve(fromRoot(p.T, "examples/collector/agent.json"), "--state", "agent", "--set", "SYSLOG=0", "--set", "COLLECTOR=http://"+collector.addressOf("http"))
	sendAll(dialSpout(p.T, "tcp", agent.addressOf("tcp")), "<28>1 2024-03-01T08:00:00Z ../db1 cron - - - backup skipped\n")
	sample, err := os.ReadFile(fromRoot(p.T, "examples/collector/logs/shop.log"))
	must(p.T, err)
	want := map[string][]string{"%2E.%2Fdb1": {`{"time":"2024-03-01T08:00:00Z","host":"../db1","severity":"warning","app":"cron","message":"backup skipped",`}}
	const day = "2024-03-01 "
	for _, record := range strings.Split(string(sample), day)[1:] {
		want["web1"] = append(want["web1"], `"app":"shop.log","message":`+strconv.Quote(day+strings.TrimSpace(record)))
	}
	for host, events := range want {
		var got []string
		eventually(func() bool {
			got = nil
			for _, day := range slices.Compact([]string{began.UTC().Format("2006/01/02"), time.Now().UTC().Format("2006/01/02")}) {
				got = slices.AppendSeq(got, strings.Lines(read(day+"/"+host+"/events.jsonl")))
			}
			return len(got) >= len(events)
		})
		if !slices.EqualFunc(got, events, strings.Contains) {
			p.Errorf("%s has %q, want %q", host, got, events)
		}
	}
	if agent.stop() != exitDone || collector.stop() != exitDone {
		p.Error("they did not stop cleanly")
	}
}
