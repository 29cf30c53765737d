package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// buildPlugins puts them beside topohost, in the folder on PATH that testscript removes at the end.
var buildPlugins = sync.OnceValue(func() error {
	folder, _, _ := strings.Cut(os.Getenv("PATH"), ":")
	build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-ldflags=-s", "-o", folder, "../../examples/polyglot/stamp", "./testdata/plugin/noisy")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // As in make build, whose compiled packages it shares.
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
})

func TestPlugins(t *testing.T) {
	must(t, buildPlugins())
	runScripts(t, "testdata/plugin", "json")
}

const countingPlugin = `{
 "name": "plugin",
 "config": {"topohost.checkpoint.secs": 0.02, "topohost.state.cache.bytes": 20000, "topohost.attempts": 50},
 "spouts": {"in": {"use": "files", "with": {"path": "in.txt", "settle": "0s"}}},
 "bolts": {"count": {"plugin": "noisy", "parallelism": "${TASKS:-1}", "inputs": ["in"]},
           "save": {"use": "write", "inputs": ["count"], "with": {"path": "out.jsonl"}}}}`

func TestKillsChangeNothingInAPlugin(t *testing.T) {
	must(t, buildPlugins())
	for seed := range *crashSeeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			p, rng := newProject(t, "json"), rand.New(rand.NewPCG(uint64(seed), 1))
			var input strings.Builder
			var want []string
			counts := map[string]int{}
			for i := range 20_000 {
				line := "u" + strconv.Itoa(rng.IntN(1+rng.IntN(2000)))
				if i%60 == 0 {
					line = "pause" // So that there is time for many kills, however fast the machine.
				}
				counts[line]++
				input.WriteString(line + "\n")
				want = append(want, fmt.Sprintf(`{"line":%q,"count":%d}`+"\n", line, counts[line]))
			}
			p.write("topology.json", countingPlugin)
			p.write("in.txt", input.String())

			hostKills, pluginKills := 0, 0
			for !runAndKillPlugins(p, rng, hostKills < 5, &pluginKills) {
				hostKills++
			}
			if t.Logf("killed the host %d times and plugins %d times", hostKills, pluginKills); pluginKills == 0 {
				t.Error("the run ended before a plugin could be killed")
			}
			slices.Sort(want)
			if got := slices.Sorted(strings.Lines(p.read("out.jsonl"))); !slices.Equal(got, want) {
				t.Errorf("the counts differ: there are %d, and should be %d", len(got), len(want))
			}
		})
	}
}

// runAndKillPlugins kills two plugins at random moments, and then if asked the host, unless it ends first.
func runAndKillPlugins(p project, rng *rand.Rand, killHost bool, kills *int) (finished bool) {
	v := startVictim(p, rng, "--set", fmt.Sprint("TASKS=", 1+rng.IntN(3)))
	for goal := *kills + 2; *kills < goal && v.running(); v.linger(250) {
		*kills += v.killChild(func(command string) bool { return filepath.Base(command) == "noisy" })
	}
	if killHost {
		v.linger(250)
		v.kill()
	}
	return v.finished(exitDone)
}

func TestNoPluginOutlivesAKilledHost(t *testing.T) {
	must(t, buildPlugins())
	p := newProject(t, "json")
	p.write("topology.json", countingPlugin)
	p.write("in.txt", "stick\n")
	temporary, err := os.MkdirTemp("", "")
	must(t, err)
	defer os.RemoveAll(temporary)
	p.env = append(p.env, "TMPDIR="+temporary)
	cmd := p.command("run")
	must(t, cmd.Start())
	started := eventually(func() bool { return strings.HasSuffix(p.read("pids"), "\n") })
	must(t, cmd.Process.Kill())
	if _ = cmd.Wait(); !started {
		t.Fatal("the plugin never got its tuple")
	}
	for word := range strings.FieldsSeq(p.read("pids")) {
		pid, err := strconv.Atoi(word)
		must(t, err)
		checkEnds(t, pid)
	}
	if left, _ := filepath.Glob(filepath.Join(temporary, "plugin*")); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
}
