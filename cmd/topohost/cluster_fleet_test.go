package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/topohost/topohost/host/unstable/api"
)

var clusterSeeds = flag.Int("cluster-seeds", 0, "how many seeds the proofs of the cluster take, each with every mishap; 0 is a short version")

// A fleet is the hosts of one cluster, each with a state folder of its own.
type fleet struct {
	*broker
	url     string
	hosts   map[string]*served // By state folder.
	rng     *rand.Rand
	feed    func() // Lets a little more input in, whenever the fleet is waited for.
	fedAt   time.Time
	started int
}

// A test waits out the short session. No busy machine makes a host miss the long one.
const shortSession, longSession = "3s", "30s"

func newFleet(b *broker, name string, partitions int, session string) *fleet {
	url := fmt.Sprintf("kafka://%s/%s?partitions=%d&session=%s", b.cluster.Kafka(), name, partitions, session)
	return &fleet{broker: b, url: url, hosts: map[string]*served{}, feed: func() {}}
}

func (f *fleet) start(state string, args ...string) *served {
	f.Helper()
	f.hosts[state] = f.listen(append([]string{"--cluster", f.url, "--state", state}, args...)...)
	f.hosts[state].awaitLog("joining the cluster")
	return f.hosts[state]
}

func (f *fleet) add() {
	f.started++
	f.start(fmt.Sprint("host", f.started))
}

// remove takes a host out of those that are expected to work.
func (f *fleet) remove(state string) *served {
	defer delete(f.hosts, state)
	return f.hosts[state]
}

func (f *fleet) await(what string, condition func() bool) {
	f.Helper()
	if !eventually(func() bool {
		if time.Since(f.fedAt) > 100*time.Millisecond {
			f.feed()
			f.fedAt = time.Now()
		}
		for state, h := range f.hosts {
			if h.hasEnded() {
				f.Fatalf("%s has ended", state)
			}
		}
		time.Sleep(40 * time.Millisecond) // The hosts need the cores more.
		return condition()
	}) {
		f.Fatalf("waited in vain for %s", what)
	}
}

func clusterSeenBy(h *served) (cluster api.Cluster) {
	var status api.Status
	if code, body := h.request(http.MethodGet, "/api/status", ""); code == http.StatusOK && json.Unmarshal([]byte(body), &status) == nil {
		return *status.Cluster
	}
	return cluster
}

// settle waits until every host sees them all at work, and no others.
func (f *fleet) settle() {
	f.Helper()
	f.await("the hosts to run", func() bool {
		for _, h := range f.hosts {
			seen := clusterSeenBy(h)
			if len(seen.Hosts) != len(f.hosts) || seen.WaitingFor != "" || slices.ContainsFunc(seen.Hosts, func(h api.ClusterHost) bool { return h.State != "active" }) {
				return false
			}
		}
		return true
	})
}

func (f *fleet) stopAll() {
	f.Helper()
	for state := range f.hosts {
		if status := f.remove(state).stop(); status != exitDone && status != exitDeadLetters {
			f.Fatalf("%s ended with status %d", state, status)
		}
	}
}

// mishaps each befall one host, or Kafka, and leave at least three hosts.
var mishaps = map[string]func(f *fleet, state string){
	"restart": func(f *fleet, state string) {
		f.remove(state).kill()
		f.start(state)
	},
	"die": func(f *fleet, state string) {
		f.remove(state).kill()
		f.settle()
		f.start(state)
	},
	"leave": func(f *fleet, state string) {
		if status := f.remove(state).stop(); status != exitDone {
			f.Fatalf("%s left with status %d", state, status)
		}
		f.add()
	},
	"wipe": func(f *fleet, state string) {
		f.remove(state).kill()
		must(f.T, os.RemoveAll(filepath.Join(f.dir, state)))
		f.start(state)
	},
	"freeze": func(f *fleet, state string) {
		frozen := f.remove(state)
		must(f.T, frozen.cmd.Process.Signal(syscall.SIGSTOP))
		f.settle()
		f.linger()
		must(f.T, frozen.cmd.Process.Signal(syscall.SIGCONT))
		f.hosts[state] = frozen
	},
	"add": func(f *fleet, _ string) { f.add() },
	"broker": func(f *fleet, _ string) {
		f.settle() // A host that finds Kafka down at its start ends.
		f.cluster.Kill(testKafka)
		sharedCluster(f.T, testKafka)
	},
}

// linger lets the hosts work for a seeded time, so that mishaps meet them at any step.
func (f *fleet) linger() {
	until := time.Now().Add(time.Duration(200+f.rng.IntN(600)) * time.Millisecond)
	f.await("a moment", func() bool { return time.Now().After(until) })
}

// suffer starts three hosts, and lets the mishaps befall them while input arrives.
func (f *fleet) suffer(seed int, names []string) {
	f.rng = rand.New(rand.NewPCG(uint64(seed), 0))
	for range 3 {
		f.add()
	}
	f.settle()
	f.rng.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	for _, name := range names {
		f.linger()
		victim := slices.Sorted(maps.Keys(f.hosts))[f.rng.IntN(len(f.hosts))]
		f.Logf("%s: %s %s", time.Now().Format(time.TimeOnly), name, victim)
		if mishaps[name](f, victim); f.rng.IntN(3) > 0 || name == "wipe" || name == "freeze" { // Else the next one comes during the rebalance.
			f.settle()
		}
	}
	f.settle()
	f.linger()
	f.feed = func() {}
}

// eachClusterSeed runs a proof with the short list of mishaps, or for each of -cluster-seeds with all.
func eachClusterSeed(t *testing.T, short string, prove func(t *testing.T, seed int, mishaps []string)) {
	if *clusterSeeds == 0 {
		prove(t, 0, strings.Fields(short))
	}
	for seed := 1; seed <= *clusterSeeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			prove(t, seed, append(slices.Sorted(maps.Keys(mishaps)), "freeze", "die", "restart"))
		})
	}
}

// hasBatches reports whether the topics of a cluster's edges or of its outbox have any.
func (f *fleet) hasBatches(name string) bool {
	topics, err := f.admin.ListTopics(f.Context())
	must(f.T, err)
	return slices.ContainsFunc(topics.Names(), func(topic string) bool {
		return (strings.HasPrefix(topic, name+".edge.") || topic == name+".outbox") && len(f.messages(topic)) > 0
	})
}
