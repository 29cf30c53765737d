package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var crashSeeds = flag.Int("crash-seeds", 2, "how many seeds the tests that kill the host try")

// Checkpoints are small and the cache tiny, so that kills land in commits and state spills to disk.
const crashTopology = `{
 "name": "crash",
 "config": {"topohost.checkpoint.secs": 0.02, "topohost.checkpoint.bytes": "${CHECKPOINT}", "topohost.state.cache.bytes": 20000,
            "topohost.attempts": 50},
 "spouts": {"in": {"use": "files", "parallelism": "${READERS}",
                   "with": {"path": "in", "archive": "done", "settle": "0s", "include": ["file", "line_number"]}}},
 "bolts": {
  "parse": {"python": "bolts.py:parse", "parallelism": "${PARSERS}", "inputs": ["in"], "keep": ["file", "line_number"]},
  "save": {"use": "table", "parallelism": "${KEYED}", "inputs": ["parse"],
           "with": {"table": "events", "row": "{file}:{line_number}", "columns": {"E": ["user", "at"]}}},
  "copy": {"use": "write", "parallelism": "${KEYED}", "inputs": ["parse"], "with": {"path": "copy.jsonl"}},
  "count": {"use": "count", "parallelism": "${KEYED}", "inputs": ["parse"], "with": {"by": ["user"], "window": "1m", "time": "at"}},
  "busy": {"python": "bolts.py:busy", "parallelism": "${PARSERS}", "keep": "*", "inputs": [{"from": "count", "fields": ["user"]}]},
  "alert": {"use": "table", "inputs": ["busy"], "with": {"table": "alerts", "row": "{user} {window}", "columns": {"N": ["count"]}}}}}`

const crashBolts = `
import time
import topohost

@topohost.bolt(emits=["user", "at"])
def parse(line, line_number):
    if line_number % 100 == 0:
        time.sleep(0.01)  # So that there is time for many kills, however fast the machine.
    if "," not in line:
        raise topohost.Reject("no comma")
    return tuple(line.split(","))

def busy(count):
    return count > 2
`

// crashResults is what a run leaves, in a form that does not depend on order.
type crashResults struct {
	events, alerts map[string]map[string]string
	copied, dead   []string
}

// writeCrashInput writes the input and works out the results, without topohost.
func writeCrashInput(p project, rng *rand.Rand) (want crashResults) {
	want.events, want.alerts = map[string]map[string]string{}, map[string]map[string]string{}
	counts := map[string]int{}
	for file := range 8 {
		name := fmt.Sprintf("%d.log", file)
		var text strings.Builder
		for line := 1; line <= 4000; line++ {
			user, at := fmt.Sprintf("u%d", rng.IntN(1+rng.IntN(800))), rng.Int64N(600)
			if rng.IntN(300) == 0 {
				text.WriteString("bad\n")
				want.dead = append(want.dead, fmt.Sprintf("in/%s:%d", name, line))
				continue
			}
			fmt.Fprintf(&text, "%s,%d\n", user, at)
			want.events[fmt.Sprintf("%s:%d", name, line)] = map[string]string{"E:user": user, "E:at": strconv.FormatInt(at, 10)}
			want.copied = append(want.copied, fmt.Sprintf(`{"file":%q,"line_number":%d,"user":%q,"at":"%d"}`+"\n", name, line, user, at))
			key := fmt.Sprintf("%s 1970-01-01T00:%02d:00Z", user, at/60)
			if counts[key]++; counts[key] > 2 {
				want.alerts[key] = map[string]string{"N:count": strconv.Itoa(counts[key])}
			}
		}
		p.write("in/"+name, text.String())
	}
	slices.Sort(want.copied)
	slices.Sort(want.dead)
	return want
}

func TestKillsChangeNothing(t *testing.T) {
	for seed := range *crashSeeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, codecs[seed%2])
			p.write("topology.json", crashTopology)
			p.write("bolts.py", crashBolts)
			killUntilFinished(p, seed)
		})
	}
}

func killUntilFinished(p project, seed int) {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	want := writeCrashInput(p, rng)
	hostKills, childKills := 0, 0
	for finished := false; !finished; {
		var killed int
		if finished, killed = runAndKill(p, rng); !finished {
			hostKills++
		}
		childKills += killed
	}
	p.Logf("killed the host %d times and children %d times", hostKills, childKills)
	if hostKills == 0 {
		p.Error("the run ended before the host could be killed")
	}
	checkCrashResults(p, want)
}

func crashSettings(rng *rand.Rand) []string {
	return randomSettings(rng, "READERS", "PARSERS", "KEYED")
}

// randomSettings chooses the size of checkpoints, and a parallelism for each of the variables.
func randomSettings(rng *rand.Rand, variables ...string) []string {
	args := []string{"--set", "CHECKPOINT=" + []string{"2000", "100000", "30000000"}[rng.IntN(3)]}
	for _, name := range variables {
		args = append(args, "--set", fmt.Sprintf("%s=%d", name, 1+rng.IntN(3)))
	}
	return args
}

// runAndKill runs with random settings, and kills children and then the host at random moments, unless it ends first.
func runAndKill(p project, rng *rand.Rand) (finished bool, childKills int) {
	args := crashSettings(rng)
	goal := len(p.read("copy.jsonl")) + rng.IntN(300_000) // Of about 1,900,000 bytes.
	v := startVictim(p, rng, args...)

	// Most kills wait for some progress, so that the test ends on a slow machine. The rest hit start-up and recovery.
	if rng.IntN(4) > 0 {
		v.await(func() bool { return len(p.read("copy.jsonl")) > goal })
	}
	for range rng.IntN(3) {
		v.linger(150)
		childKills += v.killChild(func(command string) bool { return strings.Contains(command, " bolts.") })
	}
	v.linger(150)
	v.kill()
	return v.finished(exitDone, exitDeadLetters), childKills
}

func checkCrashResults(p project, want crashResults) {
	for table, rows := range map[string]map[string]map[string]string{"events": want.events, "alerts": want.alerts} {
		if got := p.scan(table); !maps.EqualFunc(got, rows, maps.Equal) {
			p.Errorf("table %s differs: it has %d rows, and should have %d", table, len(got), len(rows))
		}
	}
	if got := slices.Sorted(strings.Lines(p.read("copy.jsonl"))); !slices.Equal(got, want.copied) {
		p.Errorf("the written file differs: it has %d lines, and should have %d", len(got), len(want.copied))
	}
	var dead []string
	for line := range strings.Lines(p.run(0, "dead")) {
		var letter struct {
			Origin struct {
				File string
				Line int
			}
		}
		must(p.T, json.Unmarshal([]byte(line), &letter))
		dead = append(dead, fmt.Sprintf("%s:%d", letter.Origin.File, letter.Origin.Line))
	}
	if slices.Sort(dead); !slices.Equal(dead, want.dead) {
		p.Errorf("the dead letters are %v, want %v", dead, want.dead)
	}
	left, _ := os.ReadDir(filepath.Join(p.dir, "in"))
	archived, _ := os.ReadDir(filepath.Join(p.dir, "done"))
	if len(left) != 0 || len(archived) != 8 {
		p.Errorf("%d files are left and %d archived, want 0 and 8", len(left), len(archived))
	}
}

func TestNoProcessOutlivesAKilledHost(t *testing.T) {
	p := newProject(t, "json")
	p.write("in.txt", "fig\n")
	p.write("topology.json", `{"name": "orphans", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
		"bolts": {"stuck": {"python": "stuck.py:stuck", "inputs": ["in"]}}}`)
	// It holds the interpreter's lock, ignores polite signals, and has a child of its own.
	p.write("stuck.py", `
import os, re, signal, subprocess

def stuck(line):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    helper = subprocess.Popen(["sleep", "600"])
    with open("pids", "w") as file:
        print(os.getpid(), helper.pid, file=file)
    re.match("(a+)+b", "a" * 60)
`)
	cmd := p.command("run")
	must(t, cmd.Start())
	started := eventually(func() bool { return strings.HasSuffix(p.read("pids"), "\n") })
	family := slices.DeleteFunc(liveProcesses(t), func(other process) bool {
		return other.parent != cmd.Process.Pid && !slices.Contains(strings.Fields(p.read("pids")), strconv.Itoa(other.pid))
	})
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	if !started || len(family) != 3 {
		t.Fatalf("want a keeper, a child and its child; found %v", family)
	}
	for _, member := range family {
		checkEnds(t, member.pid)
	}
}
