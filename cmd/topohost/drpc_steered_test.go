package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func serveSteered(t *testing.T, args ...string) *served {
	p := projectFrom(t, "testdata/drpc/steered")
	p.write("in/0.txt", "fig plum fig\n")
	s := p.serve(args...)
	s.awaitResult("count", "fig", "2")
	return s
}

// keepCalling has several callers call until stop, and each at least once.
func keepCalling(call func()) (stop func()) {
	var stopped atomic.Bool
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for call(); !stopped.Load(); {
				call()
			}
		})
	}
	return func() {
		stopped.Store(true)
		all.Wait()
	}
}

func TestDRPCAndCheckpointsDoNotWaitForEachOther(t *testing.T) {
	s := serveSteered(t)
	stuck := s.callLater("gated", "await request")
	s.awaitFile("request.reached", "yes")
	s.write("in/1.txt", "fig\n")
	s.awaitResult("count", "fig", "3")
	for range 4 { // They go to the other task.
		s.expectResult("gated", "quick", "quick")
	}

	s.write("in/2.txt", "await stream\nfig\n")
	s.awaitFile("stream.reached", "yes")
	if s.write("request", ""); <-stuck != "request" {
		t.Error("a request got no result while a checkpoint was held up")
	}
	s.expectResult("total", "fig plum", "4")
	s.expectResult("saved", "fig", "3")
	s.write("stream", "")
	s.awaitResult("saved", "fig", "4")
}

func TestDRPCOutlastsRebalancesAndReloads(t *testing.T) {
	s := serveSteered(t, "--watch")
	stop := keepCalling(func() { s.expectResult("total", "fig plum fig pear", "5") })
	s.run(0, "rebalance", "counts=3")
	s.run(0, "rebalance", "sum=3", "each word=2", "their counts=2")
	s.run(0, "rebalance", "total=2", "answer=2", "counts=1", "sum=2")
	s.write("bolts.py", strings.Replace(s.read("bolts.py"), "line.split()", "line.lower().split()", 1))
	s.awaitResult("total", "FIG", "2")
	stop()

	underWay := s.callLater("gated", "await gate")
	s.awaitFile("gate.reached", "yes")
	s.run(0, "deactivate")
	s.expectResult("count", "fig", "503 SERVER_SHUTDOWN: the topology is deactivated")
	if s.write("gate", ""); <-underWay != "gate" {
		t.Error("a request that was under way got no result")
	}
	s.run(0, "activate")
	s.expectResult("count", "fig", "2")

	stop = keepCalling(func() {
		if got := s.call("count", "fig"); got != "2" && !strings.HasPrefix(got, "503 SERVER_SHUTDOWN: the topology is st") {
			t.Errorf("during a restart: %s", got)
		}
	})
	defer stop()
	s.write("topology.json", strings.Replace(s.read("topology.json"), `"saved": {"use": "drpc"`, `"saved": {"use": "drpc", "with": {"function": "row"}`, 1))
	s.awaitResult("row", "fig", "2")
}

func TestDRPCGoesOnAfterARebalanceThatASlowCallPrevented(t *testing.T) {
	s := serveSteered(t)
	waiting, giveUp := context.WithCancel(t.Context())
	abandoned, err := http.NewRequestWithContext(waiting, http.MethodPost, s.url+"/drpc/gated", strings.NewReader("await never"))
	must(t, err)
	go func() {
		if response, err := s.client.Do(abandoned); err == nil {
			response.Body.Close()
		}
	}()
	s.awaitFile("never.reached", "yes")
	giveUp()
	if status, answer := s.request(http.MethodPost, "/api/rebalance", `{"parallelism": {"gate": 3}}`); status != http.StatusConflict {
		t.Fatalf("got %d %s", status, answer)
	}
	s.expectResult("count", "fig", "2")
	s.expectResult("gated", "quick", "quick")
	s.write("never", "")
	s.run(0, "rebalance", "gate=3")
	s.expectResult("total", "fig plum", "3")
}

func TestDRPCAnswersEveryCallerAtAStop(t *testing.T) {
	s := serveSteered(t)
	stuck := s.callLater("gated", "await never")
	s.awaitFile("never.reached", "yes")
	must(t, s.cmd.Process.Signal(syscall.SIGTERM))
	if got := <-stuck; got != "503 SERVER_SHUTDOWN: the topology stopped before it had an answer" {
		t.Errorf("the caller got %q", got)
	}
	if status := s.wait(); status != exitDone {
		t.Errorf("exit status %d", status)
	}
}

// A count that a caller has seen is durable, so no later one is lower.
func TestDRPCSeesAnExactCountThroughKills(t *testing.T) {
	const kills, linesPerFile = 3, 3000
	p, rng := projectFrom(t, "testdata/drpc/steered"), rand.New(rand.NewPCG(7, 7))
	var highest atomic.Int64
	for round := range kills {
		for file := range 4 {
			p.write(fmt.Sprintf("in/%d-%d.txt", round, file), strings.Repeat("fig plum fig\n", linesPerFile))
		}
		s, before := p.serve(), highest.Load()
		stop := keepCalling(func() {
			seen, answer := highest.Load(), s.call("count", "fig")
			count, err := strconv.ParseInt(answer, 10, 64)
			if err != nil && !strings.HasPrefix(answer, "no answer") || err == nil && (count < seen || count%2 != 0) {
				t.Errorf("the count was %d, and is now %s", seen, answer)
			}
			for count > seen && !highest.CompareAndSwap(seen, count) {
				seen = highest.Load()
			}
		})
		progressed := eventually(func() bool { return highest.Load() > before })
		time.Sleep(time.Duration(rng.IntN(20)) * time.Millisecond)
		s.kill()
		if stop(); !progressed {
			t.Fatal("the count does not grow")
		}
	}
	p.run(0, "run", "--once")
	s, lines := p.serve(), kills*4*linesPerFile
	s.expectResult("count", "fig", strconv.Itoa(2*lines))
	s.expectResult("total", "fig plum", strconv.Itoa(3*lines))
}
