package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Every output but one is appended to, so a result that is emitted twice shows.
const statefulTopology = `{
 "name": "stateful",
 "config": {"topohost.checkpoint.secs": 0.02, "topohost.checkpoint.bytes": "${CHECKPOINT}", "topohost.state.cache.bytes": 20000,
            "topohost.attempts": 50},
 "spouts": {
  "in": {"use": "files", "parallelism": "${READERS}", "with": {"path": "in/*.csv", "settle": "0s", "types": {"at": "int", "amount": "int"}}},
  "pages": {"python": "bolts.py:pages", "outputs": ["n"]}},
 "bolts": {
  "tally": {"python": "bolts.py:tally", "parallelism": "${KEYED}", "outputs": ["user", "n", "sum"], "inputs": [{"from": "in", "fields": ["user"]}]},
  "visit": {"python": "bolts.py:visit", "parallelism": "${KEYED}", "outputs": ["user", "n"], "inputs": [{"from": "in", "fields": ["user"]}],
            "time": "at", "lateness": "0s", "idle": "10ms"},
  "mix": {"use": "filter", "parallelism": "${MIXERS}", "inputs": ["in"], "with": {"where": "amount >= 0"}},
  "session": {"use": "count", "parallelism": "${WINDOWS}", "inputs": ["mix"],
              "with": {"by": ["user"], "session": "20s", "time": "at", "lateness": "0s", "idle": "10ms", "emit": "closed"}},
  "slide": {"use": "aggregate", "parallelism": "${WINDOWS}", "inputs": ["mix"],
            "with": {"by": ["user"], "window": "2m", "slide": "1m", "time": "at", "idle": "10ms", "emit": "closed",
                     "results": {"sum": {"sum": "amount"}, "kinds": {"distinct": "amount"}}}},
  "chain": {"use": "aggregate", "parallelism": "${KEYED}", "inputs": ["slide"],
            "with": {"window": "5m", "time": "window", "emit": "closed", "results": {"sum": {"sum": "sum"}}}},
  "minute": {"use": "count", "inputs": ["mix"], "with": {"by": [], "window": "1m", "time": "at"}},
  "tallies": {"use": "write", "inputs": ["tally"], "with": {"path": "tallies.csv"}},
  "visits": {"use": "write", "inputs": ["visit"], "with": {"path": "visits.csv"}},
  "sessions": {"use": "write", "inputs": ["session"], "with": {"path": "sessions.csv"}},
  "slides": {"use": "write", "inputs": ["slide"], "with": {"path": "slides.csv"}},
  "chains": {"use": "write", "inputs": ["chain"], "with": {"path": "chains.csv"}},
  "minutes": {"use": "write", "inputs": ["minute"], "with": {"path": "minutes.csv", "key": ["window"]}},
  "numbers": {"use": "write", "inputs": ["pages"], "with": {"path": "numbers.csv"}}}}`

const statefulBolts = `
import time
import topohost

def pages(position=0):
    for page in range(position, 100):
        for n in range(3):
            yield 3 * page + n
            time.sleep(0.003)
        yield topohost.position(page + 1)

def tally(user, amount, state):
    state["n"] = state.get("n", 0) + 1
    state.setdefault("amounts", []).append(amount)
    if amount == 13:
        raise topohost.Reject("unlucky")
    return user, state["n"], sum(state["amounts"])

def visit(state, timer):
    state["n"] = state.get("n", 0) + 1
    timer.after(seconds=20)

@topohost.timer(visit)
def leave(user, state):
    time.sleep(0.0002)  # So that kills land among the timers.
    return user, state.pop("n")
`

const (
	statefulFiles, statefulStages = 4, 5
	stageSeconds, firstSecond     = 300, 1_700_000_100
	farLater                      = firstSecond + 86400
)

type click struct {
	user       string
	at, amount int
}

// A stage is what each file grows by. A user's clicks are all in one file, so they keep their order.
type stage [statefulFiles][]click

// makeStages ends with clicks that are so much later that all the other windows close.
func makeStages(rng *rand.Rand) (stages []stage) {
	stages = make([]stage, statefulStages+1)
	for file := range statefulFiles {
		for s := range statefulStages {
			for at := firstSecond + s*stageSeconds; at < firstSecond+(s+1)*stageSeconds; at += rng.IntN(2) {
				stages[s][file] = append(stages[s][file], click{fmt.Sprintf("u%d-%d", file, rng.IntN(1+rng.IntN(60))), at, rng.IntN(200)})
			}
		}
		stages[statefulStages][file] = []click{{fmt.Sprint("last", file), farLater, 0}}
	}
	return stages
}

func label(second int) string { return time.Unix(int64(second), 0).UTC().Format(time.RFC3339) }

// expectedRows works out the rows of each file, and how many tuples are rejected, without topohost.
func expectedRows(stages []stage) (rows map[string][]string, rejected int) {
	rows = map[string][]string{}
	add := func(file, format string, values ...any) {
		rows[file] = append(rows[file], fmt.Sprintf(format, values...))
	}
	byUser, minutes, chains := map[string][]click{}, map[int]int{}, map[int]int{}
	for _, s := range stages {
		for _, c := range slices.Concat(s[:]...) {
			byUser[c.user] = append(byUser[c.user], c)
			minutes[c.at-c.at%60]++
		}
	}
	for user, clicks := range byUser {
		n, sum, first, windows := 0, 0, 0, map[int][]int{}
		for i, c := range clicks {
			if c.amount == 13 {
				rejected++
			} else {
				n, sum = n+1, sum+c.amount
				add("tallies", "%s,%d,%d", user, n, sum)
			}
			if c.at == farLater {
				continue
			}
			if i == len(clicks)-1 || clicks[i+1].at >= c.at+20 {
				add("visits", "%s,%d", user, i+1-first)
				add("sessions", "%s,%s,%s,%d", user, label(clicks[first].at), label(c.at+20), i+1-first)
				first = i + 1
			}
			for _, start := range []int{c.at - c.at%60, c.at - c.at%60 - 60} {
				windows[start] = append(windows[start], c.amount)
				chains[start-start%300] += c.amount
			}
		}
		for start, amounts := range windows {
			total := 0
			for _, amount := range amounts {
				total += amount
			}
			add("slides", "%s,%s,%d,%d", user, label(start), total, len(slices.Compact(slices.Sorted(slices.Values(amounts)))))
		}
	}
	for file, totals := range map[string]map[int]int{"minutes": minutes, "chains": chains} {
		for start, total := range totals {
			add(file, "%s,%d", label(start), total)
		}
	}
	for n := range 300 {
		add("numbers", "%d", n)
	}
	return rows, rejected
}

func TestKillsChangeNoStateOrWindow(t *testing.T) {
	for seed := range *crashSeeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			p, rng := newProject(t, codecs[seed%2]), rand.New(rand.NewPCG(uint64(seed), 1))
			p.write("topology.json", statefulTopology)
			p.write("bolts.py", statefulBolts)
			stages := makeStages(rng)
			for _, s := range stages {
				p.grow(s)
				killStateful(p, rng)
			}
			startVictim(p, rng, statefulSettings(rng)...).finished(exitDone, exitDeadLetters)
			checkStatefulResults(p, stages)
		})
	}
}

func checkStatefulResults(p project, stages []stage) {
	want, rejected := expectedRows(stages)
	for file, rows := range want {
		got := strings.Fields(p.read(file + ".csv"))[1:]
		slices.Sort(got)
		if slices.Sort(rows); !slices.Equal(got, rows) {
			p.Errorf("%s.csv differs: it has %d rows, and should have %d", file, len(got), len(rows))
		}
	}
	if dead := p.run(0, "dead"); strings.Count(dead, "\n") != rejected || strings.Count(dead, "unlucky") != rejected {
		p.Errorf("want %d unlucky tuples and no others; the dead letters are\n%.3000s", rejected, dead)
	}
}

func (p project) grow(s stage) {
	for file, clicks := range s {
		name := fmt.Sprintf("in/%d.csv", file)
		text := bytes.NewBufferString(cmp.Or(p.read(name), "user,at,amount\n"))
		for _, c := range clicks {
			fmt.Fprintf(text, "%s,%d,%d\n", c.user, c.at, c.amount)
		}
		p.write(name, text.String())
	}
}

func statefulSettings(rng *rand.Rand) []string {
	return randomSettings(rng, "READERS", "MIXERS", "KEYED", "WINDOWS")
}

// killStateful kills a run and its children while it reads, or while windows close. Most runs are without --once, so that they do both at once.
func killStateful(p project, rng *rand.Rand) {
	watched := []string{"tallies.csv", "visits.csv", "sessions.csv", "slides.csv"}[rng.IntN(4)]
	before := len(p.read(watched))
	v := startVictim(p, rng, append(statefulSettings(rng), "--once="+strconv.FormatBool(rng.IntN(4) == 0))...)
	v.await(func() bool { return len(p.read(watched)) > before })
	for range rng.IntN(3) {
		v.linger(40)
		v.killChild(func(command string) bool { return strings.Contains(command, " bolts.") })
	}
	v.linger(40)
	v.kill()
	v.finished(exitDone, exitDeadLetters)
}
