package convert

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/host/internal/builtin"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

const oneSpout = "spouts: [{id: s, className: " + shellSpoutClass + ", constructorArgs: [[s], [n]]}]\n"

func save(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestUnreadableYAMLIsRefusedWithItsPlace(t *testing.T) {
	laughs := "config:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		laughs += fmt.Sprintf("  a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	long := strings.Repeat("x", 50_000)
	for name, c := range map[string]struct{ text, want string }{
		"too large":          {strings.Repeat("# comment\n", 110_000), "larger than 1 MiB"},
		"deep brackets":      {"config: " + strings.Repeat("[", 20_000), ":1:.*nested more than 60 deep"},
		"deep but closed":    {"config: " + strings.Repeat("[", 61) + strings.Repeat("]", 61), ":1:69: values are nested more than 60 deep"},
		"deep blocks":        {strings.Repeat("- ", 20_000), "nested more than 60 deep"},
		"nested aliases":     {laughs, "more than 50000 values"},
		"a long alias":       {"config: {a: &a " + long + ", b: [" + strings.Repeat("*a, ", 100) + "]}", "or 4 MiB of text"},
		"a recursive alias":  {"config: &a\n  b: *a\n", `:2:6: the alias \*a is part of what it stands for`},
		"an unknown alias":   {"name: a\nconfig: *b\n", ":2:9: .*unknown anchor"},
		"long placeholders":  {strings.Repeat("# ${long}\n", 100), ":84:3: with its placeholders filled, the file is larger than 4 MiB"},
		"many includes":      {"includes: [" + strings.Repeat("{file: a}, ", 101) + "]", "more than 100 includes"},
		"empty":              {"# nothing\n", ":1:1: the file is empty"},
		"a list":             {"- a\n", ":1:1: a Flux file is a mapping"},
		"no spouts":          {"name: a\n", ":1:1: there are no spouts"},
		"two documents":      {oneSpout + "---\nname: b\n", ":3:1: a second YAML document"},
		"a Java tag":         {oneSpout + "config: {a: !!java.io.File [x]}", ":2:13: the tag !!java.io.File asks for a Java object"},
		"a list as a key":    {oneSpout + "config: {[a]: b}", ":2:10: a key is text"},
		"a merge of text":    {oneSpout + "config: {<<: a}", ":2:14: only a mapping can be merged"},
		"tabs":               {"config:\n\ta: 1\n", "(?s):2:1: .*Indent with spaces"},
		"a Markdown fence":   {"```yaml\nname: a\n```\n", "(?s):1:1: .*Remove the Markdown fence"},
		"a no-break space":   {"name:\u00a0a\nconfig:\n", "Line 1 has a no-break space"},
		"an open quote":      {"config:\n  a: \"one\n  b: 2\n", ":2:6: this is not valid YAML"},
		"an open bracket":    {"config:\n  a: [one\nspouts: []\n", ":2:6: this is not valid YAML"},
		"wrong indentation":  {"config:\n    a: 1\n  b: 2\n", ":3:3: this is not valid YAML"},
		"Latin-1":            {"name: a\n# caf\xe9\n", ":2:6: this is not UTF-8"},
		"binary":             {"PK\x03\x04", ":1:3: YAML cannot hold the control character"},
		"after wide letters": {"config: {名前: \"😀\", topology.tasks: none}\n" + oneSpout, `:1:35: "topology.tasks" must be`},
		"after bare CR":      {"name: a\rconfg: {}\r" + oneSpout, `:2:1: unknown key "confg"`},
	} {
		t.Run(name, func(t *testing.T) {
			path := save(t, "flux.yaml", c.text)
			_, _, err := Import(t.Context(), Request{Path: path, Flags: Flags{Filter: save(t, "p", "long="+long)}}, ".")
			if err == nil || !regexp.MustCompile(c.want).MatchString(err.Error()) || !strings.Contains(err.Error(), "\n1 problem;") {
				t.Errorf("got %.2000v\nwant one problem, matching %s", err, c.want)
			}
		})
	}
}

func TestEquivalentsAreValidComponents(t *testing.T) {
	catalog := builtin.AddTo(standard.Catalog())
	const words = `{"use": "files", "with": {"path": "in", "include": ["file", "line_number"]}, "outputs": ["word", "id", "count"]}`
	checked := 0
	for i, e := range slices.Concat(spoutEquivalents, boltEquivalents) {
		example := regexp.MustCompile(`\{("use":.*)\}`).FindStringSubmatch(e.hint)
		if example == nil {
			continue
		}
		text := fmt.Sprintf(`{"name": "n", "spouts": {"a": %s, "b": %[1]s}, "bolts": {"c": {%s, "inputs": ["a", "b"]}}}`, words, example[1])
		const served = `{"name": "n", "spouts": {"s": {%s}}, "bolts": {"c": {%s, "inputs": ["s"]}}}`
		switch {
		case strings.HasPrefix(example[1], `"use": "drpc"`):
			text = fmt.Sprintf(served, example[1], `"use": "return"`)
		case strings.HasPrefix(example[1], `"use": "return"`):
			text = fmt.Sprintf(served, `"use": "drpc"`, example[1])
		case i < len(spoutEquivalents):
			text = fmt.Sprintf(`{"name": "n", "spouts": {"s": {%s}}}`, example[1])
		}
		source, err := topology.Open(save(t, "topology.json", text), nil)
		if err != nil {
			t.Fatal(err)
		}
		loaded, err := topology.Load(t.Context(), source, topology.Options{Catalog: catalog})
		if err != nil {
			t.Fatalf("%s: %v", e.class, err)
		}
		loaded.Close()
		checked++
	}
	if checked == 0 {
		t.Error("no hint has an example")
	}
}

// FuzzFlux checks that any text is refused or imported, and that what is imported is JSON.
func FuzzFlux(f *testing.F) {
	scripts, _ := filepath.Glob("../../../cmd/topohost/testdata/import/flux/*.txtar")
	for _, path := range scripts {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			if detect(file.Name) == flux {
				f.Add(string(file.Data))
			}
		}
	}
	f.Fuzz(func(t *testing.T, yaml string) {
		if strings.Contains(yaml, "includes") {
			t.Skip("it could name any file")
		}
		flags := Flags{Filter: save(t, "p", "name=a\\nb\nhosts=[1, 2]\nlast=")}
		text, _, err := Import(t.Context(), Request{Path: save(t, "flux.yaml", yaml), Flags: flags}, ".")
		if text == nil && err == nil {
			t.Fatal("there is neither text nor an error")
		}
		r := option.NewReporter()
		if text != nil && (topology.ParseJSON(r, text) == nil || len(r.Problems()) > 0) {
			t.Fatalf("%v in\n%s", r.Problems(), text)
		}
	})
}
