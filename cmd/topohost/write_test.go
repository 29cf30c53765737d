package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestWrite(t *testing.T) { runScripts(t, "testdata/write", "msgpack") }

const writesTopology = `{
 "name": "writes", "config": {"topohost.checkpoint.secs": 0.02, "topohost.checkpoint.bytes": 20000},
 "spouts": {"in": {"use": "files", "with": {"path": "in/*.txt", "settle": "0s"}}},
 "bolts": {
  "count": {"use": "count", "parallelism": 2, "inputs": ["in"], "with": {"by": ["line"]}},
  "csv": {"use": "write", "parallelism": "${TASKS}", "inputs": ["in"], "with": {"path": "${OUT}/part.csv", "rotate": {"size": "6KB"}}},
  "parts": {"use": "write", "parallelism": "${TASKS}", "inputs": ["in"], "with": {"path": "${OUT}/part.parquet", "rotate": {"size": "6KB"}}},
  "all": {"use": "write", "parallelism": "${TASKS}", "inputs": ["in"], "with": {"path": "${OUT}/all.parquet", "refresh": "0s"}},
  "totals": {"use": "write", "parallelism": "${TASKS}", "inputs": ["count"], "with": {"path": "${OUT}/totals.csv", "key": ["line"]}},
  "table": {"use": "write", "parallelism": "${TASKS}", "inputs": ["count"], "with": {"path": "${OUT}/totals.parquet", "key": ["line"]}}}}`

// writtenFiles is a folder of output, wherever it is.
type writtenFiles struct {
	url   string
	names func() []string
	read  func(name string) string
}

type total struct {
	Line  string `parquet:"line,optional"`
	Count int    `parquet:"count,optional"`
}

// totals adds up the files that match pattern. A row with no count stands for one line.
func (w writtenFiles) totals(t *testing.T, pattern string) map[string]int {
	totals := map[string]int{}
	for _, name := range w.names() {
		if matches, _ := filepath.Match(pattern, name); matches {
			for _, row := range readTotals(t, name, w.read(name)) {
				totals[row.Line] += cmp.Or(row.Count, 1)
			}
		}
	}
	return totals
}

func readTotals(t *testing.T, name, content string) (rows []total) {
	if strings.HasSuffix(name, ".parquet") {
		rows, err := parquet.Read[total](strings.NewReader(content), int64(len(content)))
		must(t, err)
		return rows
	}
	records, err := csv.NewReader(strings.NewReader(content)).ReadAll()
	must(t, err)
	for _, record := range records[1:] {
		count, _ := strconv.Atoi(record[len(record)-1])
		rows = append(rows, total{record[0], count})
	}
	return rows
}

// killWhileWriting adds input before each run, and kills the run soon after its output starts to change.
func killWhileWriting(p project, seed uint64, kills int, out writtenFiles) {
	rng, want := rand.New(rand.NewPCG(seed, 0)), map[string]int{}
	p.write("topology.json", writesTopology)
	settings := func() []string {
		return []string{"--set", "OUT=" + out.url, "--set", fmt.Sprint("TASKS=", 1+rng.IntN(3))}
	}
	for run := 0; kills > 0; run++ {
		var text strings.Builder
		for range 1500 {
			line := fmt.Sprintf(`u%d, "x"`, rng.IntN(400))
			want[line]++
			text.WriteString(line + "\n")
		}
		p.write(fmt.Sprintf("in/%d.txt", run), text.String())
		parts := func() int {
			return len(slices.DeleteFunc(out.names(), func(name string) bool { return name[0] != 'p' }))
		}
		enough := parts() + 1 + rng.IntN(5)
		v := startVictim(p, rng, settings()...)
		v.await(func() bool { return parts() >= enough })
		if v.linger(max(1, 60>>(run/4))); run > 100 {
			p.Fatal("the runs end before they can be killed")
		}
		if v.kill(); !v.finished(0) {
			kills--
		}
		out.totals(p.T, "[^.]*.parquet") // None is ever half written.
	}
	p.run(0, append([]string{"run", "--once"}, settings()...)...)
	for _, pattern := range []string{"part-*.csv", "part-*.parquet", "all.parquet", "totals.csv", "totals.parquet"} {
		if got := out.totals(p.T, pattern); !maps.Equal(got, want) {
			p.Errorf("%s: got %v, want %v", pattern, got, want)
		}
	}
	if names := out.names(); names[0] != "all.parquet" || names[len(names)-1] != "totals.parquet" || len(names) < 8 {
		p.Errorf("the files are %q", names)
	}

	must(p.T, os.RemoveAll(filepath.Join(p.dir, "in")))
	p.write("in/0.txt", "fig\n")
	p.run(0, append([]string{"run", "--once", "--fresh"}, settings()...)...)
	if got := out.totals(p.T, "*"); len(out.names()) != 5 || !maps.Equal(got, map[string]int{"fig": 5}) {
		p.Errorf("after --fresh, %q hold %v", out.names(), got)
	}
}

func TestWrittenFilesAreExactAfterCrashes(t *testing.T) {
	for seed := range uint64(max(1, *crashSeeds/3)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "json")
			killWhileWriting(p, seed, 6, writtenFiles{
				url: "out", read: func(name string) string { return p.read("out/" + name) },
				names: func() (names []string) {
					entries, _ := os.ReadDir(filepath.Join(p.dir, "out")) // It may not be there yet.
					for _, entry := range entries {
						names = append(names, entry.Name())
					}
					return names
				},
			})
		})
	}
}

func TestHDFSHoldsRotatedKeyedAndParquetFilesAfterCrashes(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	killWhileWriting(newProject(t, "json"), 1, 2, writtenFiles{
		url: h.url("out"), names: func() []string { return h.names("out") }, read: func(name string) string { return h.read("out/" + name) },
	})
}

func TestAReplacedFileKeepsItsModeAndTheLinkToIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "json")
	p.write("topology.json", `{"name": "link", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
	 "bolts": {"save": {"use": "write", "inputs": ["in"], "with": {"path": "link.csv", "key": ["line"]}}}}`)
	p.write("in.txt", "fig\n")
	p.write("real/out.csv", "")
	target := filepath.Join(p.dir, "real/out.csv")
	must(t, os.Chmod(target, 0o600))
	must(t, os.Symlink("real/out.csv", filepath.Join(p.dir, "link.csv")))
	p.run(0, "run", "--once")
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o600 || p.read("real/out.csv") != "line\nfig\n" {
		t.Errorf("it holds %q: %v, %v", p.read("real/out.csv"), info, err)
	}
}
