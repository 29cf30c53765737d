package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func TestEveryValueSurvivesThePolyglotExample(t *testing.T) {
	needPrograms(t, "ruby", "node", "awk")
	sample, err := os.ReadFile(fromRoot(t, "examples/polyglot/values.txt"))
	must(t, err)
	long, err := json.Marshal(strings.Repeat("a \"long\" 梨\nend\n", 600_000))
	must(t, err)
	values := string(sample) + string(long) + "\n"
	var want strings.Builder
	for value := range strings.Lines(values) {
		fmt.Fprintf(&want, `{"value":%s,"trail":"python ruby node awk","stamp":"go"}`+"\n", strings.TrimSpace(value))
	}
	goCache, err := exec.Command("go", "env", "GOCACHE").Output() // The project has a cache folder of its own.
	must(t, err)

	p := newProject(t, "msgpack")
	p.env = append(p.env, "GOCACHE="+strings.TrimSpace(string(goCache)), "CGO_ENABLED=0", "GOFLAGS=-trimpath "+os.Getenv("GOFLAGS"))
	p.write("values.txt", values)
	got := p.run(0, "run", fromRoot(t, "examples/polyglot/topology.json"), "--once", "--state", "state", "--set", "VALUES=values.txt")
	if got != want.String() {
		t.Errorf("got %d bytes, want %d:\n%.2000s", len(got), want.Len(), got)
	}
}

func TestWordCountExample(t *testing.T) {
	needPystorm(t)
	text, err := os.ReadFile(fromRoot(t, "examples/wordcount/sentences.txt"))
	must(t, err)
	want, counts := map[string]map[string]string{}, map[string]int{}
	for word := range strings.FieldsSeq(string(text)) {
		counts[word]++
		want[word] = map[string]string{"N:count": strconv.Itoa(counts[word])}
	}
	p := newProject(t, "msgpack")
	p.run(0, "run", fromRoot(t, "examples/wordcount/topology.json"), "--once", "--idle", "200ms", "--state", "state")
	if got := p.scan("words", "--state", "state"); !maps.EqualFunc(got, want, maps.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
