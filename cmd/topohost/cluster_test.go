package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// tallyTopology numbers the lines of each key, and refuses those of the key "bad" while there is a file of that name.
const tallyTopology = `{"name": "tally", "config": {"topohost.checkpoint.secs": 0.1},
"spouts": {"in": {"use": "files", "with": {"path": "*.csv", "settle": "0s"}}},
"bolts": {"tally": {"python": "tally.py:tally", "inputs": [{"from": "in", "fields": ["${BY:-key}"]}], "outputs": ["line"]},
          "out": {"use": "write", "inputs": ["tally"], "with": {"path": "out.txt", "format": "lines"}}}}`

const tallyBolt = `import os, topohost

def tally(key, state):
    if key.startswith("bad") and os.path.exists("bad"):
        raise topohost.Reject("not now")
    state["n"] = state.get("n", 0) + 1
    return f"{key}:{state['n']}"`

// A tallying is a fleet with tallyTopology, and the lines that it should write.
type tallying struct {
	*fleet
	files  int
	counts map[string]int
	want   []string
}

func newTallying(t *testing.T, name, session string) *tallying {
	y := &tallying{fleet: newFleet(newBroker(t), name, 4, session), counts: map[string]int{}}
	y.write("topology.json", tallyTopology)
	y.write("tally.py", tallyBolt)
	return y
}

// give adds a file with a line for each of some keys.
func (y *tallying) give(prefix string, keys int) {
	text := "key,other\n"
	for i := range keys {
		key := fmt.Sprint(prefix, i)
		y.counts[key]++
		text, y.want = text+key+",x\n", append(y.want, fmt.Sprintf("%s:%d", key, y.counts[key]))
	}
	y.files++
	y.write("draft", text)
	must(y.T, os.Rename(filepath.Join(y.dir, "draft"), filepath.Join(y.dir, fmt.Sprintf("%d.csv", y.files))))
}

func (y *tallying) expect() {
	y.Helper()
	lines := func() []string { return slices.Sorted(slices.Values(strings.Fields(y.read("out.txt")))) }
	y.await("all the lines", func() bool { return len(lines()) >= len(y.want) })
	if slices.Sort(y.want); !slices.Equal(lines(), y.want) {
		y.Fatalf("it wrote %v, want %v", lines(), y.want)
	}
}

func (y *tallying) refuses(reason string, args ...string) {
	y.Helper()
	said, err := y.command(args...).CombinedOutput()
	if exitStatus(err) != exitMistake || !strings.Contains(string(said), reason) {
		y.Errorf("topohost %q: %v, want it refused with %q\n%s", args, err, reason, said)
	}
}

func (y *tallying) joining(state string, more ...string) []string {
	return append([]string{"run", "--cluster", y.url, "--state", state}, more...)
}

func TestKafkaClusterStartsFromOneHostAndKeepsOthersOut(t *testing.T) {
	t.Parallel()
	y := newTallying(t, "moving", longSession)
	y.give("k", 100)
	y.run(exitDone, "run", "--once", "--state", "old")
	y.run(exitDone, "run", "--once", "--state", "copy")
	y.write("out.txt", strings.Join(y.want, "\n")+"\n")
	y.start("old").awaitLog(`starts from this host's state, of 101 keys`)
	y.start("new").awaitLog(`2 of the 4 partitions, among 2 hosts; it had 0 on disk, and read [3-7]\d changes`)
	y.give("k", 100)
	y.expect()

	y.refuses(`this host has:   "tally", a function's state by ["other"]`, y.joining("third", "--set", "BY=other")...)
	y.refuses("--once or none", y.joining("third", "--once")...)
	y.refuses("--fresh would erase", y.joining("third", "--fresh")...)
	y.refuses("from a run without --cluster", y.joining("copy")...)
	y.remove("new").kill()
	y.start("new").awaitLog(`it had 2 on disk, and read 0 changes`)
	y.give("k", 10)
	y.expect()

	y.stopAll()
	y.refuses("only a copy of a share", "run", "--once", "--state", "old")
	y.refuses(`"tally" has stored state from when it was`, y.joining("third", "--set", "BY=other")...)
	y.run(exitDone, y.joining("third", "--once", "--fresh")...)
	y.expect()
}

func TestKafkaClusterShowsReplaysAndDiscardsDeadLettersOnAnyHost(t *testing.T) {
	t.Parallel()
	y := newTallying(t, "letters", longSession)
	y.write("bad", "")
	y.give("bad", 20)
	y.start("a")
	y.start("b")
	y.settle()
	hasLetters := func(n int) {
		t.Helper()
		y.await(fmt.Sprint(n, " dead letters on each host"), func() bool {
			return strings.Count(y.run(0, "dead", "--state", "a"), "not now") == n && strings.Count(y.run(0, "dead", "--state", "b"), "not now") == n
		})
	}
	hasLetters(20)
	must(t, os.Remove(filepath.Join(y.dir, "bad")))
	y.run(exitDone, "dead", "replay", "--state", "a")
	if written := len(strings.Fields(y.read("out.txt"))); written == 20 {
		t.Error("one host has replayed the other's keys")
	}
	y.run(exitDone, "dead", "replay", "--state", "b")
	hasLetters(0)
	y.expect()

	y.write("bad", "")
	y.give("bad", 20)
	hasLetters(20)
	y.run(exitDone, "dead", "discard", "--state", "b")
	hasLetters(0)
}

// Ticks, windows and a bolt that follows them each have to be told in turn that the input has ended.
const endingTopology = `{"name": "ending", "config": {"topohost.checkpoint.secs": 0.1},
"spouts": {"in": {"use": "files", "with": {"path": "*.csv", "settle": "0s"}}},
"bolts": {"pass": {"python": "wait.py:wait", "inputs": ["in"], "outputs": ["key", "at"]},
          "minute": {"use": "count", "inputs": ["pass"], "with": {"by": ["key"], "window": "1m", "time": "at", "emit": "closed"}},
          "hour": {"use": "aggregate", "inputs": ["minute"], "with": {"by": ["key"], "window": "1h", "time": "window", "emit": "final", "results": {"n": {"sum": "count"}}}},
          "out": {"use": "write", "inputs": ["hour"], "with": {"path": "${OUT}"}}}}`

const waitingBolt = `import os, topohost

def wait(key, at):
    if not os.path.exists("go"):
        raise topohost.Retry("the other host is not there yet")
    return key, at

@topohost.tick(wait, seconds=0.05)
def tick():
    yield "tick", "1700000000"`

func TestKafkaClusterEndsTogetherUnderOnceWithTheWindowsOfOneHost(t *testing.T) {
	t.Parallel()
	f := newFleet(newBroker(t), "ending", 4, longSession)
	f.write("topology.json", endingTopology)
	f.write("wait.py", waitingBolt)
	for file := range 8 {
		text := "key,at\n"
		for i := range 500 {
			text += fmt.Sprintf("k%d,%d\n", i%7, 1_700_000_000+(i*31+file*997)%10_000)
		}
		f.write(fmt.Sprintf("%d.csv", file), text)
	}
	a, b := f.start("a", "--once", "--set", "OUT=shared.jsonl"), f.start("b", "--once", "--set", "OUT=shared.jsonl")
	a.awaitLog("among 2 hosts")
	b.awaitLog("among 2 hosts")
	f.write("go", "")
	if a.wait() != exitDone || b.wait() != exitDone {
		t.Fatal("a host has failed")
	}
	f.run(exitDone, "run", "--once", "--set", "OUT=alone.jsonl")
	sorted := func(name string) []string {
		return slices.DeleteFunc(slices.Sorted(strings.Lines(f.read(name))), func(line string) bool { return strings.Contains(line, "tick") })
	}
	if got, want := sorted("shared.jsonl"), sorted("alone.jsonl"); len(want) < 21 || !slices.Equal(got, want) {
		t.Errorf("the cluster wrote %v, want %v", got, want)
	}
	// A host does not wait long for trimming at its end, and leaves it to the next run.
	for runs := 0; f.hasBatches("ending"); runs++ {
		if runs == 3 {
			t.Fatal("the topics are not trimmed")
		}
		_ = f.command("run", "--once", "--cluster", f.url, "--state", "a", "--set", "OUT=shared.jsonl").Run() // Its ticks may be late.
	}
}
