package main

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const pathsTopology = `{
 "name": "paths", "config": {"topohost.checkpoint.secs": 0.02, "topohost.checkpoint.bytes": 20000},
 "spouts": {"in": {"use": "files", "with": {"path": "in/*.jsonl", "settle": "0s"}}},
 "bolts": {
  "plain": {"use": "write", "parallelism": "${TASKS}", "inputs": ["in"], "with": {"path": "${OUT}/plain/%m/%d/{host}.csv", "time": "at", "fields": "line"}},
  "parts": {"use": "write", "parallelism": "${TASKS}", "inputs": ["in"], "with": {
    "path": "${OUT}/parts/%m/%d/{host}.csv", "time": "at", "fields": "line", "rotate": {"size": "2KB"}}},
  "lake": {"use": "write", "parallelism": "${TASKS}", "inputs": ["in"], "with": {
    "path": "${OUT}/lake/%m/%d/{host}.parquet", "time": "at", "fields": "line", "rotate": {"size": "2KB"}}}}}`

// A writtenTree is a folder of output with folders in it, wherever it is.
type writtenTree struct {
	url   string
	sizes func() map[string]int64 // Of its files, by their paths within it.
	read  func(name string) string
}

func (w writtenTree) bytes() (all int64) {
	for _, size := range w.sizes() {
		all += size
	}
	return all
}

var fileEnding = regexp.MustCompile(`(-\d{6})?\.\w+$`)

// rows counts each row, with the path that led to its file.
func (w writtenTree) rows(t *testing.T) map[string]int {
	rows := map[string]int{}
	for name := range w.sizes() {
		for _, row := range readTotals(t, name, w.read(name)) {
			rows[fileEnding.ReplaceAllString(name, " ")+row.Line]++
		}
	}
	return rows
}

// killWhileDealingOut adds input before each run, and kills the run soon after its output starts to grow.
func killWhileDealingOut(p project, seed uint64, kills int, out writtenTree) {
	rng, want := rand.New(rand.NewPCG(seed, 0)), map[string]int{}
	p.write("topology.json", pathsTopology)
	settings := func() []string {
		return []string{"--set", "OUT=" + out.url, "--set", fmt.Sprint("TASKS=", 1+rng.IntN(3))}
	}
	for run := 0; kills > 0; run++ {
		var text strings.Builder
		for i := range 900 {
			day, host := 1+rng.IntN(2), rng.IntN(3)
			fmt.Fprintf(&text, `{"at": "2024-01-0%d", "host": "h:%d", "line": "%d, %d"}`+"\n", day, host, run, i)
			for _, bolt := range []string{"plain", "parts", "lake"} {
				want[fmt.Sprintf("%s/01/0%d/h%%3A%d %d, %d", bolt, day, host, run, i)] = 1
			}
		}
		p.write(fmt.Sprintf("in/%d.jsonl", run), text.String())
		enough := out.bytes() + 1 + rng.Int64N(8000)
		v := startVictim(p, rng, settings()...)
		v.await(func() bool { return out.bytes() >= enough })
		if v.linger(max(1, 20>>(run/4))); run > 100 {
			p.Fatal("the runs end before they can be killed")
		}
		if v.kill(); !v.finished(0) {
			kills--
		}
	}
	p.run(0, append([]string{"run", "--once"}, settings()...)...)
	if got := out.rows(p.T); !maps.Equal(got, want) {
		maps.DeleteFunc(got, func(row string, times int) bool { return want[row] == times })
		p.Errorf("of %d rows some are missing, or these are wrong: %v", len(want), got)
	}

	must(p.T, os.RemoveAll(filepath.Join(p.dir, "in")))
	p.write("in/0.jsonl", `{"at": "2024-02-03", "host": "new", "line": "fig"}`+"\n")
	p.run(0, append([]string{"run", "--once", "--fresh"}, settings()...)...)
	if sizes := out.sizes(); len(sizes) != 3 {
		p.Errorf("after --fresh, the files are %v", sizes)
	}
}

// sizesIn takes what a walk can see, while files come and go.
func sizesIn(root string, walk func(string, filepath.WalkFunc) error) map[string]int64 {
	sizes := map[string]int64{}
	_ = walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			sizes[strings.TrimPrefix(path, root+"/")] = info.Size()
		}
		return nil
	})
	return sizes
}

func TestTemplatedPathsAreExactAfterCrashes(t *testing.T) {
	for seed := range uint64(max(1, *crashSeeds/3)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "json")
			killWhileDealingOut(p, seed, 5, writtenTree{
				url: "out", read: func(name string) string { return p.read("out/" + name) },
				sizes: func() map[string]int64 { return sizesIn(filepath.Join(p.dir, "out"), filepath.Walk) },
			})
		})
	}
}

func TestHDFSHoldsTemplatedPathsExactlyAfterCrashes(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	killWhileDealingOut(newProject(t, "json"), 1, 2, writtenTree{
		url: h.url("out"), read: func(name string) string { return h.read("out/" + name) },
		sizes: func() map[string]int64 { return sizesIn(h.path("out"), h.Walk) },
	})
}

func TestMorePathsThanDescriptorsAreWritten(t *testing.T) {
	t.Parallel()
	const paths = 400
	p := newProject(t, "json")
	p.write("topology.json", `{"name": "many", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
	 "bolts": {"out": {"use": "write", "inputs": ["in"], "with": {"path": "out/{line}.txt"}}}}`)
	var text strings.Builder
	for i := range paths {
		fmt.Fprintln(&text, i)
	}
	p.write("in.txt", text.String())
	cmd := p.command()
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", "ulimit -n 100 && exec topohost run --once"}
	if output, err := cmd.CombinedOutput(); err != nil || len(sizesIn(filepath.Join(p.dir, "out"), filepath.Walk)) != paths {
		t.Errorf("%v\n%s", err, output)
	}
}
