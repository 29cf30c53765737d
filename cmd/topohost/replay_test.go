package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The variables are those of crashTopology. Each number goes round the cycle once, and is held for a while on the way.
const replayTopology = `{
 "name": "replay",
 "config": {"topohost.checkpoint.secs": 0.02, "topohost.checkpoint.bytes": "${CHECKPOINT}", "topohost.attempts": 50},
 "spouts": {"in": {"use": "files", "parallelism": "${READERS}", "with": {"path": "in", "settle": "0s"}}},
 "bolts": {
  "hold": {"command": ["python3", "bolts.py"], "parallelism": "${PARSERS}", "inputs": ["in", "back"],
           "outputs": {"default": ["line"], "done": ["line"]}, "config": {"topology.tick.tuple.freq.secs": 0.03}},
  "back": {"python": "bolts.py:back", "parallelism": "${KEYED}", "inputs": ["hold"], "outputs": ["line"]},
  "copy": {"use": "write", "inputs": [{"from": "hold", "stream": "done"}], "with": {"path": "copy.jsonl"}}}}`

const replayBolts = `
import time

def back(line):
    return line + "."

if __name__ == "__main__":
    from byhand import *
    held = []
    for id, (line,) in tuples():
        if id[0] != "-":
            held.append((id, line))
        while held and (id[0] == "-" or len(held) > 50):
            parent, line = held.pop(0)
            if parent.endswith("00"):
                time.sleep(0.01)  # So that there is time for many kills, however fast the machine.
            emit(line, anchors=[parent], stream="done" if line.endswith(".") else "default")
            send("ack", id=parent)
`

func TestKillsLoseNothingInACycleOfMultilangBolts(t *testing.T) {
	for seed := range *crashSeeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			p, rng := newProject(t, "msgpack"), rand.New(rand.NewPCG(uint64(seed), 2))
			adapter, err := os.ReadFile("testdata/multilang/byhand.py")
			must(t, err)
			p.write("byhand.py", string(adapter))
			p.write("topology.json", replayTopology)
			p.write("bolts.py", replayBolts)
			var lines, want []string
			for n := range 10_000 {
				line := fmt.Sprintf("%080d", n)
				lines, want = append(lines, line), append(want, `{"line":"`+line+`."}`+"\n")
			}
			p.write("in/numbers", strings.Join(lines, "\n")+"\n")

			hostKills := -1
			for finished := false; !finished; hostKills++ {
				finished, _ = runAndKill(p, rng)
			}
			got := slices.Sorted(strings.Lines(p.read("copy.jsonl")))
			t.Logf("killed the host %d times; %d lines were repeated", hostKills, len(got)-len(want))
			if got = slices.Compact(got); hostKills == 0 || !slices.Equal(got, want) {
				t.Errorf("after %d kills there are %d different lines, want %d", hostKills, len(got), len(want))
			}
		})
	}
}
