package schema_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// withBolt returns a topology whose bolt has the given keys, and reads the field "line".
func withBolt(keys string) string {
	return withTop(`"bolts": {"b": {"inputs": ["s"], ` + keys + `}}`)
}

func withTop(keys string) string {
	return `{"name": "t", "spouts": {"s": {"use": "files", "with": {"path": "in.txt"}}}, ` + keys + `}`
}

func withSpout(keys string) string { return `{"name": "t", "spouts": {"s": {` + keys + `}}}` }

func withInputs(inputs string) string {
	return withTop(`"bolts": {"b": {"use": "log", "inputs": ` + inputs + `}}`)
}

// agree checks that the loader and the schema take the right topologies and refuse the wrong ones.
func agree(t *testing.T, catalog component.Catalog, right, wrong []string) {
	t.Helper()
	check, file := compile(t, catalog), host.File{Path: filepath.Join(t.TempDir(), host.DefaultFile), Catalog: catalog}
	for i, topology := range append(right, wrong...) {
		must(t, os.WriteFile(file.Path, []byte(topology), 0o666))
		_, loading := file.Validate(t.Context())
		if checking, isRight := check([]byte(topology)), i < len(right); isRight != (loading == nil) || isRight != (checking == nil) {
			t.Errorf("%s\nshould pass: %t\nthe loader: %v\nthe schema: %v", topology, isRight, loading, checking)
		}
	}
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	agree(t, standard.Catalog(), []string{
		withTop(`"$schema": "./topology.schema.json", /* A comment. */ "guarantee": "${G_:-none}", "bolts": null,`),
		withTop(`"config": {"mine": [1], "topology.workers": 2, "topohost.attempts": "5", "topology.debug": "${D_:-true}", "topohost.checkpoint.secs": 0.5}`),
		withSpout(`"use": "files", "with": {"path": "in.txt", "settle": 0, "include": "file", "format": null}`),
		withSpout(`"script": "true"`),
		withInputs(`"s"`),
		withInputs(`{"from": "s", "grouping": "${G_:-fields}", "fields": "line"}`),
		withBolt(`"use": "${KIND_:-count}", "parallelism": "${N_:-2}", "with": {"by": [], "window": "${W_:-1}h"}`),
		withBolt(`"use": "log", "parallelism": "2", "with": null, "outputs": {"default": "text"}`),
		withBolt(`"use": "filter", "with": {"where": true}`),
		withBolt(`"use": "split", "with": {"trim": "True", "fields": {"a": 0, "b": "1"}, "keep": "*"}`),
		withBolt(`"use": "table", "with": {"table": "t", "row": "{line}", "columns": {"F": "line"}, "types": {"line": "INT"}, "counters": {"N": {"n": 1}}}`),
		withBolt(`"use": "write", "with": {"path": "out.csv", "rotate": {"size": 1000, "every": "1 d"}}`),
		withBolt(`"use": "aggregate", "with": {"results": {"n": "count", "p": {"percentile": "line", "p": "${P_:-95}"}, "t": {"top": "line", "n": 3}}}`),
		withBolt(`"script": ["head", "-n", 1], "env": {"N": 1}, "with": {"per": "batch", "format": "csv", "header": true, "exit_codes": 0}`),
		withBolt(`"script": ["cat"], "with": {"per": "run", "format": "csv", "header": "true"}`),
	}, []string{
		`{"spouts": {"s": {"use": "files", "with": {"path": "in.txt"}}}}`,
		`{"name": "t", "spouts": {}}`,
		withTop(`"bolt": {}`),
		withTop(`"guarantee": "exactly once"`),
		withTop(`"config": {"topohost.atempts": 2}`),
		withTop(`"config": {"topohost.attempts": 0}`),
		withTop(`"config": "${CONFIG_:-{}}"`),
		withTop(`"bolts": {"b": {"use": "log"}}`),
		withSpout(`"use": "files"`),
		withSpout(`"use": "count", "with": {"by": []}`),
		withSpout(`"use": "files", "inputs": ["s"], "with": {"path": "in.txt"}`),
		withSpout(`"use": "files", "with": {"path": null}`),
		withSpout(`"use": "files", "with": {"path": "in.txt", "include": ["name"]}`),
		withSpout(`"use": "files", "with": {"path": "in.csv", "fields": ["n"], "types": {"n": "integer"}}`),
		withSpout(`"script": ["true"], "with": {"per": "batch"}`),
		withInputs(`[]`),
		withInputs(`[{"form": "s"}]`),
		withInputs(`[{"from": "s", "grouping": "field", "fields": ["line"]}]`),
		withBolt(`"parallelism": 2`),
		withBolt(`"use": "cuont"`),
		withBolt(`"use": "files", "with": {"path": "in.txt"}`),
		withBolt(`"use": "log", "script": ["cat"]`),
		withBolt(`"use": "log", "level": "warning"`),
		withBolt(`"use": "log", "env": {}`),
		withBolt(`"use": "log", "parallelism": 1.5`),
		withBolt(`"use": "log", "parallelism": "two"`),
		withBolt(`"use": "log", "parallelism": "$${N}"`),
		withBolt(`"use": "log", "config": {"topohost.checkpoint.secs": 1}`),
		withBolt(`"use": "log", "with": {"rate": 10001}`),
		withBolt(`"use": "log", "with": {"fields": ["line", "line"]}`),
		withBolt(`"use": "count", "with": {"by": [], "windwo": "1h"}`),
		withBolt(`"use": "count", "with": {"by": [], "window": 60}`),
		withBolt(`"use": "window", "with": {"window": "1h", "emit": "running"}`),
		withBolt(`"use": "split", "with": {"trim": "yes"}`),
		withBolt(`"use": "write", "with": {"path": "out.csv", "rotate": {"each": "1h"}}`),
		withBolt(`"use": "aggregate", "with": {"results": {"n": {"avg": "line"}}}`),
		withBolt(`"use": "aggregate", "with": {"results": {"n": {"percentile": "line"}}}`),
		withBolt(`"use": "aggregate", "with": {"results": {"n": {"sum": "line", "n": 3}}}`),
		withBolt(`"script": ["cat"]`),
		withBolt(`"script": [], "with": {"per": "line"}`),
		withBolt(`"python": ["a.py", "f"]`),
	})
}

func TestSchemaAgreesOnLengthsOfTime(t *testing.T) {
	within := func(lengths string) (topologies []string) {
		for length := range strings.SplitSeq(lengths, "|") {
			topologies = append(topologies, withBolt(fmt.Sprintf(`"use": "dedupe", "with": {"within": %q}`, length)))
		}
		return topologies
	}
	agree(t, standard.Catalog(), within("500ms|1.5h|1h30m|1H30M|7d|1d 12h| 5 m |+2S|.5s|5000us"), within("|5|1M|1 hour|5min|1w|h|-1h"))
}

// plain is declared as an embedder may do it: with no manual and no shapes.
type plain struct{}

func (plain) Declare(spec *option.Spec) {
	spec.Func("field", "", func(*option.Value) error { return nil }).Required()
	spec.Int(new(int), 1, 9, "level", "").OneOf("1", "2").Required().Default("1")
	spec.Open = func(string) bool { return true }
}

func (plain) Plan(*component.Plan) {}

func (plain) OpenBolt(context.Context, component.Task) (component.Bolt, error) { return nil, nil }

func TestSchemaHasWhatAnEmbedderAdds(t *testing.T) {
	catalog := standard.Catalog()
	catalog.Builtins["my/plain"] = func() component.Definition { return plain{} }
	catalog.Builtins["log"] = nil
	catalog.Groupings["mine"] = func(int) component.Chooser { return nil }
	agree(t, catalog, []string{
		withBolt(`"use": "my/plain", "with": {"field": [{}], "level": 2, "more": 1}`),
		withTop(`"bolts": {"b": {"use": "my/plain", "with": {"field": 1}, "inputs": [{"from": "s", "grouping": "mine"}]}}`),
	}, []string{
		withBolt(`"use": "my/plain"`),
		withBolt(`"use": "my/plain", "with": {"field": 1, "level": 3}`),
		withBolt(`"use": "log"`),
	})
	compile(t, component.Catalog{}) // It has no spouts at all.
	if text, err := host.DescribeComponent(catalog, "my/plain", 80); err != nil || !strings.Contains(text, "level  (1 or 2; default: 1)") {
		t.Errorf("it is described as %s, with error %v", text, err)
	}
}
