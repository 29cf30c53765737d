package main

import (
	"errors"
	"flag"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/unstable/api"
)

var steerSeeds = flag.Int("steer-seeds", 1, "how many seeds the tests that steer a topology at random try")

// A helm steers a victim at random.
type helm struct {
	*victim
	client     api.Client
	components []string // Those that can be rebalanced.
	rebalances int
}

// take waits until the victim answers.
func (h *helm) take(v *victim, name string) {
	h.victim, h.client = v, api.Client{StateDir: v.dir + "/.topohost/" + name}
	v.await(func() bool { return h.client.Post(v.Context(), "/api/activate", nil, new(api.Done)) == nil })
}

// post reports whether a request took effect, as it must unless the run is ending.
func (h *helm) post(path string, request any) bool {
	var refusal *api.Error
	err := h.client.Post(h.Context(), path, request, new(api.Done))
	if errors.As(err, &refusal) && refusal.Status != http.StatusServiceUnavailable &&
		!strings.Contains(refusal.Message, "about to end") && !strings.Contains(refusal.Message, "is stopping") {
		h.Errorf("%s %+v: %v", path, request, err)
	}
	return err == nil
}

func (h *helm) someRebalance() api.Rebalance {
	wanted := map[string]int{}
	for range 1 + h.rng.IntN(3) {
		wanted[h.components[h.rng.IntN(len(h.components))]] = 1 + h.rng.IntN(4)
	}
	return api.Rebalance{Parallelism: wanted}
}

func (h *helm) rebalance() {
	wanted := h.someRebalance()
	var status api.Status
	if !h.post("/api/rebalance", wanted) || h.client.Get(h.Context(), "/api/status", nil, &status) != nil {
		return
	}
	h.rebalances++
	for _, c := range status.Components {
		if tasks, named := wanted.Parallelism[c.Name]; named && len(c.Tasks) != tasks {
			h.Errorf("%s has %d tasks, want %d", c.Name, len(c.Tasks), tasks)
		}
	}
}

// steer makes some changes, and then ends the run: by a request, or by a crash that may fall in a rebalance or a replay.
func (h *helm) steer() (finished bool) {
	h.rebalance()
	for range 1 + h.rng.IntN(5) {
		switch h.linger(30); h.rng.IntN(8) {
		case 0:
			h.post("/api/deactivate", nil)
		case 1, 2:
			h.post("/api/activate", nil)
		case 3:
			h.post("/api/dead/replay", nil)
		case 4:
			h.killChild(func(command string) bool { return strings.Contains(command, " bolts.") })
		default:
			h.rebalance()
		}
	}
	path, request := "/api/rebalance", any(h.someRebalance())
	if h.rng.IntN(4) == 0 {
		path, request = "/api/dead/replay", nil
	}
	answered := make(chan bool)
	go func() { answered <- h.post(path, request) }()
	defer func() { <-answered }()
	if h.linger(1 << h.rng.IntN(8)); h.rng.IntN(3) == 0 && h.post("/api/kill", nil) {
		h.finished(exitDone, exitDeadLetters)
		return false
	}
	h.kill()
	return h.finished(exitDone, exitDeadLetters)
}

func forSteerSeeds(t *testing.T, test func(p project, rng *rand.Rand)) {
	t.Parallel()
	for seed := range *steerSeeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			test(newProject(t, codecs[seed%2]), rand.New(rand.NewPCG(uint64(seed), 2)))
		})
	}
}

func TestSteeringChangesNoResult(t *testing.T) {
	forSteerSeeds(t, func(p project, rng *rand.Rand) {
		p.write("topology.json", crashTopology)
		p.write("bolts.py", crashBolts)
		want, h := writeCrashInput(p, rng), helm{components: []string{"in", "parse", "save", "copy", "count", "busy", "alert"}}
		for runs, finished := 0, false; !finished; runs++ {
			v := startVictim(p, rng, crashSettings(rng)...)
			if runs == 3 {
				finished = v.finished(exitDone, exitDeadLetters)
			} else {
				h.take(v, "crash")
				finished = h.steer()
			}
		}
		if p.Logf("%d rebalances", h.rebalances); h.rebalances == 0 {
			p.Error("the run ended before it could be rebalanced")
		}
		checkCrashResults(p, want)
	})
}

func TestSteeringChangesNoStateOrWindow(t *testing.T) {
	forSteerSeeds(t, func(p project, rng *rand.Rand) {
		p.write("topology.json", statefulTopology)
		// Slower, so that the changes fall among the tuples.
		p.write("bolts.py", strings.Replace(statefulBolts, "    if amount == 13:", "    time.sleep(0.0001)\n    if amount == 13:", 1))
		h := helm{components: []string{"in", "in", "tally", "tally", "visit", "visit", "mix", "session", "slide", "chain", "minute", "tallies", "minutes"}}
		stages := makeStages(rng)
		for i, s := range stages {
			if p.grow(s); i%2 == 1 {
				h.take(startVictim(p, rng, append(statefulSettings(rng), "--once=false")...), "stateful")
				h.steer()
			}
		}
		startVictim(p, rng, statefulSettings(rng)...).finished(exitDone, exitDeadLetters)
		p.Logf("%d rebalances", h.rebalances)
		checkStatefulResults(p, stages)
	})
}
