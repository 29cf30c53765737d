package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestPrograms runs the scripts about "script" components.
func TestPrograms(t *testing.T) {
	needPrograms(t, "awk", "jq", "sed", "perl", "sort", "grep")
	runScripts(t, "testdata/programs", "msgpack")
}

// Each program takes its time, so that kills find it at work however fast the machine.
const programsCrashTopology = `{
 "name": "crash",
 "config": {"topohost.checkpoint.secs": 0.02, "topohost.checkpoint.bytes": 5000, "topohost.attempts": 8},
 "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
 "bolts": {
  "batch": {"script": ["perl", "slow.pl", "b"], "with": {"per": "batch"}, "parallelism": "${TASKS}", "inputs": ["in"]},
  "line": {"script": ["perl", "slow.pl", "l"], "with": {"per": "line"}, "parallelism": "${TASKS}", "inputs": ["batch"]},
  "streamed": {"use": "write", "inputs": ["line"], "with": {"path": "streamed.txt"}},
  "run": {"script": ["perl", "slow.pl", "r"], "with": {"per": "run"}, "inputs": ["line"]},
  "numbered": {"script": ["sh", "-c", "sort -n >sorted && awk '{ print NR, $0 }' sorted"], "with": {"per": "run"}, "inputs": ["run"]},
  "whole": {"use": "write", "inputs": ["numbered"], "with": {"path": "whole.txt"}},
  "ran": {"use": "write", "inputs": ["run"], "with": {"path": "ran.txt"}}}}`

// slowProgram adds its mark to each line. If kill.MARK holds a line's number, it is killed halfway through that line, once.
const slowProgram = `
my $mark = shift;
my $fatal = open(KILL, "<", "kill.$mark") ? 0 + <KILL> : 0;
$| = 1;
while (<>) {
    chomp;
    print;
    kill 9, $$ if $. == $fatal and unlink "kill.$mark";
    die "bad line" if $_ eq "bad $mark" or $_ eq "bad ${mark}b";
    select undef, undef, undef, 0.01 if $. % ($mark eq "r" ? 1000 : 100) == 0;
    print "$mark\n";
}`

func TestKillsChangeNothingForPrograms(t *testing.T) {
	needPrograms(t, "perl", "awk", "sort")
	for seed := range *crashSeeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			p, rng := newProject(t, "json"), rand.New(rand.NewPCG(uint64(seed), 1))
			p.write("topology.json", programsCrashTopology)
			p.write("slow.pl", slowProgram)
			var input, whole strings.Builder
			var streamed []string
			for n := 1; n <= 20_000; n++ {
				if fmt.Fprintln(&input, n); n%5000 == 2500 {
					fmt.Fprintln(&input, "bad", []string{"b", "l"}[n/5000%2])
				}
				fmt.Fprintf(&whole, "%d %dblr\n", n, n)
				streamed = append(streamed, fmt.Sprintf("%dbl\n", n))
			}
			p.write("in.txt", input.String())

			kills := map[string]int{}
			for !runAndKillPrograms(p, rng, kills) {
				kills["host"]++
			}
			if t.Log("kills:", kills); len(kills) < 4 {
				t.Error("the run ended before the host and each kind of program could be killed")
			}
			if got := slices.Sorted(strings.Lines(p.read("streamed.txt"))); !slices.Equal(got, slices.Sorted(slices.Values(streamed))) {
				t.Errorf("streamed.txt differs: it has %d lines, and should have %d", len(got), len(streamed))
			}
			if got := p.read("whole.txt"); got != whole.String() {
				t.Errorf("whole.txt differs: it has %d bytes, and should have %d", len(got), whole.Len())
			}
			if dead := p.run(0, "dead"); strings.Count(dead, "\n") != 4 || strings.Count(dead, `"line":"bad `) != 4 {
				t.Errorf("want the 4 bad lines as dead letters, and found:\n%s", dead)
			}
		})
	}
}

// runAndKillPrograms has programs killed at random lines, and kills the host unless it ends first. It counts the former by their marks.
func runAndKillPrograms(p project, rng *rand.Rand, kills map[string]int) (finished bool) {
	for _, mark := range []string{"b", "l", "r"} {
		p.write("kill."+mark, strconv.Itoa(1+rng.IntN(1+rng.IntN(map[string]int{"b": 200, "l": 2000, "r": 20_000}[mark]))))
		defer func() {
			if p.read("kill."+mark) == "" {
				kills[mark]++
			}
		}()
	}
	written := func() int { return len(p.read("streamed.txt")) + len(p.read("ran.txt")) + len(p.read("whole.txt")) }
	goal := written() + rng.IntN(80_000) // Of about 590,000 bytes.
	v := startVictim(p, rng, "--set", fmt.Sprint("TASKS=", 1+rng.IntN(3)))

	// Most kills wait for progress. The rest hit start-up, recovery, or the second attempt at a whole run.
	waits, duringRun := rng.IntN(4) > 0, rng.IntN(2) == 0
	v.await(func() bool { return !waits || written() > goal || duringRun && p.read("kill.r") == "" })
	v.linger(100)
	v.kill()
	return v.finished(exitDone, exitDeadLetters)
}

func TestAKilledHostGoesOnWithWhatASpoutHadPrinted(t *testing.T) {
	p := newProject(t, "json")
	p.write("topology.json", `{"name": "resume", "config": {"topohost.checkpoint.secs": 0.01},
		"spouts": {"in": {"script": ["sh", "-c", "echo >>starts; echo n; seq 2000"], "outputs": ["n"], "with": {"format": "tsv", "header": true}}},
		"bolts": {"slow": {"script": ["sh", "-c", "while read n; do test -e fast || sleep 0.05; echo $n; done"], "with": {"per": "line"}, "inputs": ["in"]},
		          "save": {"use": "write", "inputs": ["slow"], "with": {"path": "out.txt"}}}}`)
	cmd := p.command("run", "--once")
	must(t, cmd.Start())
	eventually(func() bool { return p.read("out.txt") != "" })
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	p.write("fast", "")
	p.run(exitDone, "run", "--once")
	want, err := exec.Command("seq", "2000").Output()
	must(t, err)
	if got := p.read("out.txt"); got != string(want) || p.read("starts") != "\n" {
		t.Errorf("after %d starts there are %d bytes, want 1 and %d", len(p.read("starts")), len(got), len(want))
	}
}

func TestAwkBenchmarkAgreesWithAwk(t *testing.T) {
	needPrograms(t, "awk")
	p := newProject(t, "json")
	got := p.run(exitDone, "run", fromRoot(t, "examples/benchmarks/awk.json"), "--once", "--state", "state")
	want, err := exec.Command("awk", "-f", fromRoot(t, "examples/benchmarks/durations.awk"),
		fromRoot(t, "examples/mobilelog/logs/access-0000.TXT")).Output()
	if must(t, err); got != string(want) || got == "" {
		t.Errorf("the topology printed\n%s\nand awk alone\n%s", got, want)
	}
}
