package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

const callsTopology = `{
 "name": "calls",
 "config": {"topohost.checkpoint.secs": 0.02, "topohost.state.cache.bytes": 5000, "topohost.attempts": 50},
 "spouts": {"in": {"use": "files", "with": {"path": "in.csv", "settle": "0s"}}},
 "bolts": {
  "odd": {"python": "bolts.py:odd", "outputs": ["user", "n"], "inputs": ["in"]},
  "sum": {"python": "bolts.py:Sum", "concurrency": 20, "outputs": ["user", "sum"], "inputs": [{"from": "odd", "fields": ["user"]}]},
  "save": {"use": "write", "inputs": ["sum"], "with": {"path": "sums.csv"}}}}`

const callsBolts = `
import asyncio, random

def odd(user: list[str], n: list[int]):
    return [(u, "bad" if m % 500 == 1 else m) for u, m in zip(user, n) if m % 2]

class Sum:
    async def __call__(self, user, n: int, state):
        before = state.pop("sum", 0)
        await asyncio.sleep(random.random() / 200)
        state["sum"] = before + n
        return user, state["sum"]
`

func TestKillsChangeNoResultOfVectorisedOrAsyncBolts(t *testing.T) {
	for seed := range min(*crashSeeds, max(2, *crashSeeds/4)) {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			p, rng := newProject(t, codecs[seed%2]), rand.New(rand.NewPCG(uint64(seed), 2))
			var input, want strings.Builder
			sums := map[int]int{}
			for n := range 6000 {
				user := rng.IntN(50)
				if fmt.Fprintf(&input, "u%d,%d\n", user, n); n%2 == 1 && n%500 != 1 {
					sums[user] += n
					fmt.Fprintf(&want, "u%d,%d\n", user, sums[user])
				}
			}
			p.write("topology.json", callsTopology)
			p.write("bolts.py", callsBolts)
			p.write("in.csv", "user,n\n"+input.String())
			for range 3 {
				before, v := len(p.read("sums.csv")), startVictim(p, rng)
				for _, bolt := range []string{"bolts.py:Sum", "bolts.py:odd"} {
					v.await(func() bool { return len(p.read("sums.csv")) > before })
					before = len(p.read("sums.csv"))
					v.killChild(func(command string) bool { return strings.Contains(command, bolt) })
				}
				v.linger(200)
				v.kill()
				v.finished(exitDone, exitDeadLetters)
			}
			startVictim(p, rng).finished(exitDone, exitDeadLetters)
			if dead := p.run(0, "dead"); strings.Count(dead, "\n") != 12 {
				t.Errorf("want the 12 bad tuples, but the dead letters are\n%.3000s", dead)
			}
			if got := p.read("sums.csv"); got != "user,sum\n"+want.String() {
				t.Errorf("sums.csv differs: it has %d rows, and should have 2988", strings.Count(got, "\n")-1)
			}
		})
	}
}
