package main

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var toRuby = strings.NewReplacer(`"python":`, `"ruby":`, ".py:", ".rb:")

// TestFunctionState runs scripts that have their functions in both languages, and their topologies in Python's.
func TestFunctionState(t *testing.T) {
	sdks, err := filepath.Abs("../..")
	must(t, err)
	t.Run("python", func(t *testing.T) {
		runScripts(t, "testdata/state", "msgpack", "SDKS="+sdks, "PYTHONDONTWRITEBYTECODE=1")
	})
	t.Run("ruby", func(t *testing.T) {
		needRuby(t, "json")
		params := scriptParams(t, "testdata/state", "json", "SDKS="+sdks)
		setup := params.Setup
		params.Setup = func(env *testscript.Env) error {
			paths, err := filepath.Glob(filepath.Join(env.WorkDir, "*.json"))
			for _, path := range paths {
				text, readErr := os.ReadFile(path)
				err = errors.Join(err, readErr, os.WriteFile(path, []byte(toRuby.Replace(string(text))), 0o666))
			}
			return errors.Join(err, setup(env))
		}
		testscript.Run(t, params)
	})
}

const mishapsTopology = `{"name": "mishaps", "config": {"topohost.attempts": 2, "topohost.state.cache.bytes": "${CACHE}"},
 "spouts": {"in": {"use": "files", "with": {"path": "*.txt", "settle": "1ms"}}},
 "bolts": {
  "cut": {"python": "mishaps.py:cut", "outputs": ["key", "at", "mishap"], "inputs": ["in"]},
  "sum": {"python": "mishaps.py:%s", "outputs": ["line"], "inputs": [{"from": "cut", "fields": ["key"]}], "parallelism": "${TASKS}" %s},
  "save": {"use": "write", "with": {"path": "out", "format": "lines"}, "inputs": ["sum"]}}}`

const (
	modelGap    = 40 // Seconds, as in mishaps.py and mishaps.rb.
	modelExpiry = 100
)

// A modelKey is what the functions of mishaps.py are meant to keep.
type modelKey struct {
	n, sum, due, touched int
	mishap               string // Of the last tuple, which may be meant for the timer.
	lines                []string
}

func (k *modelKey) take(key string, at int, mishap string, timed bool) (letters int) {
	if timed && k.due > 0 && k.due <= at {
		if k.due = 0; strings.HasPrefix(k.mishap, "timer-") {
			letters++
		} else {
			k.lines, k.sum = append(k.lines, fmt.Sprintf("%s closed %d", key, k.sum)), 0
		}
	}
	if slices.Contains([]string{"reject", "raise", "stream", "object", "die"}, mishap) {
		return letters + 1
	}
	if timed && k.due == 0 && k.touched+modelExpiry <= at {
		k.n, k.sum = 0, 0
	}
	k.n, k.sum, k.mishap, k.touched, k.due = k.n+1, k.sum+at%100, mishap, at, at+modelGap
	k.lines = append(k.lines, fmt.Sprintf("%s %d %d", key, k.n, k.sum))
	return letters
}

// TestFunctionStateThroughMishaps compares each key's emits with a model's, while calls fail in every way after changing their state.
func TestFunctionStateThroughMishaps(t *testing.T) {
	for seed, name := range []string{
		"python/msgpack/plain", "python/json/plain", "python/msgpack/timed", "python/json/timed", "ruby/json/plain", "ruby/msgpack/timed",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			codec, timed := strings.Split(name, "/")[1], strings.HasSuffix(name, "timed")
			p, topology := newProject(t, codec), fmt.Sprintf(mishapsTopology, "plain", "")
			if timed {
				topology = fmt.Sprintf(mishapsTopology, "timed", fmt.Sprintf(`, "time": "at", "expire": "%ds"`, modelExpiry))
			}
			if strings.HasPrefix(name, "ruby") {
				needRuby(t, codec)
				topology = toRuby.Replace(topology)
			}
			p.write("topology.json", topology)
			must(t, os.CopyFS(p.dir, os.DirFS("testdata/state/mishaps")))
			compareWithModel(p, rand.New(rand.NewPCG(uint64(seed), 0)), timed)
		})
	}
}

func compareWithModel(p project, random *rand.Rand, timed bool) {
	mishaps := []string{"reject", "raise", "raise-once", "stream", "object", "timer-raise", "timer-stream"}
	rare := map[int]string{50: "die", 150: "die-once", 250: "retry-once", 350: "timer-die"}
	model, at, letters := map[string]*modelKey{}, 1_700_000_000, 0
	for run, settings := range [][]string{{"TASKS=1", "CACHE=64000000"}, {"TASKS=2", "CACHE=2000"}} {
		var input strings.Builder
		add := func(key, mishap string) {
			if model[key] == nil {
				model[key] = new(modelKey)
			}
			letters += model[key].take(key, at, mishap, timed)
			fmt.Fprintln(&input, key, at, mishap)
		}
		for i := range 600 {
			mishap := "none"
			if at++; run == 0 && rare[i] != "" {
				mishap = rare[i]
			} else if random.IntN(8) == 0 {
				mishap = mishaps[random.IntN(len(mishaps))]
			}
			add(fmt.Sprint("k", random.IntN(1+random.IntN(30))), mishap)
		}
		// With these, nothing is left for the watermark to decide.
		at++
		for _, key := range slices.Sorted(maps.Keys(model)) {
			add(key, "none")
		}
		p.write(fmt.Sprint(run, ".txt"), input.String())
		p.run(3, "run", "--once", "--set", settings[0], "--set", settings[1])
	}
	got := map[string][]string{}
	for line := range strings.Lines(p.read("out")) {
		key, _, _ := strings.Cut(line, " ")
		got[key] = append(got[key], strings.TrimSpace(line))
	}
	for key, k := range model {
		if !slices.Equal(got[key], k.lines) {
			p.Errorf("emits differ:\n got %q\nwant %q", got[key], k.lines)
		}
	}
	if n := strings.Count(p.run(0, "dead"), "\n"); n != letters {
		p.Errorf("%d dead letters, want %d", n, letters)
	}
}
