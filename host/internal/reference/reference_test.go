package reference_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/internal/builtin"
	"github.com/topohost/topohost/host/internal/reference"
	"github.com/topohost/topohost/host/internal/topology"
)

const folder = "../../../docs/reference"

var (
	update  = flag.Bool("update", false, "write the pages of docs/reference anew")
	outline = topology.Describe(builtin.AddTo(standard.Catalog()))
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPagesAreCurrent(t *testing.T) {
	pages := reference.Pages(outline)
	if *update {
		must(t, os.RemoveAll(folder))
		must(t, os.MkdirAll(folder, 0o777))
		for name, page := range pages {
			must(t, os.WriteFile(filepath.Join(folder, name), []byte(page), 0o666))
		}
	}
	for name, page := range pages {
		if stored, _ := os.ReadFile(filepath.Join(folder, name)); string(stored) != page {
			t.Errorf("docs/reference/%s is stale; run make reference", name)
		}
	}
	stored, err := filepath.Glob(filepath.Join(folder, "*.md"))
	must(t, err)
	for _, path := range stored {
		if name := filepath.Base(path); pages[name] == "" {
			t.Errorf("docs/reference/%s describes nothing; run make reference", name)
		}
	}
}

var (
	linkPattern        = regexp.MustCompile(`\]\(([^():#]+)(?:#([^()]+))?\)`)
	headingPattern     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuationPattern = regexp.MustCompile(`[^\w -]`)
)

func TestLinksLeadToHeadings(t *testing.T) {
	for name, page := range reference.Pages(outline) {
		for _, link := range linkPattern.FindAllStringSubmatch(page, -1) {
			target, err := os.ReadFile(filepath.Join(folder, link[1]))
			if err != nil || link[2] != "" && !slices.ContainsFunc(headingPattern.FindAllStringSubmatch(string(target), -1), func(heading []string) bool {
				return strings.ReplaceAll(punctuationPattern.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == link[2]
			}) {
				t.Errorf("%s links to %s#%s, which does not exist", name, link[1], link[2])
			}
		}
	}
}

// need skips the test if a program is missing, except in CI.
func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s is missing", program)
	}
}

const calls, answer = `"calls": {"use": "drpc"}`, `"answer": {"use": "return", "inputs": ["it"]}`

// around has the spouts and the bolts that an example needs besides the usual.
var around = map[string][2]string{
	"drpc":    {"", answer},
	"return":  {calls, ""},
	"collect": {calls, "," + answer},
	"query":   {calls, "," + answer + `, "totals": {"use": "count", "inputs": ["lines"], "with": {"by": ["line"]}}`},
}

// The files that the examples name are in testdata.
func TestExamplesLoad(t *testing.T) {
	for _, kind := range outline.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			if kind.Summary == "" || kind.Example == "" || kind.Page == "" {
				t.Fatalf("its manual lacks something: %+v", kind.Manual)
			}
			for _, o := range kind.Options.Describe() {
				if o.Doc == "" {
					t.Errorf("%q says nothing of itself", o.Name)
				}
			}
			if program := map[string]string{"python": "python3", "command": "python3", "ruby": "ruby", "plugin": "go"}[kind.Name]; program != "" {
				need(t, program)
			}
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS("testdata")))
			spout, bolt := "", `"it": `+reference.Example(kind)
			if !kind.IsBolt {
				spout, bolt = bolt, ""
			}
			spout, bolt = spout+around[kind.Name][0], bolt+around[kind.Name][1]
			file := host.File{Path: filepath.Join(dir, host.DefaultFile), Catalog: standard.Catalog()}
			must(t, os.WriteFile(file.Path, fmt.Appendf(nil, `{"name": "example", "bolts": {%s}, "spouts": {
				"orders": {"use": "files", "with": {"path": "exports/orders.csv"}},
				"payments": {"use": "files", "with": {"path": "payments.csv", "fields": ["order_id", "at"]}},
				"lines": {"use": "files", "with": {"path": "app.log"}}, %s}}`, bolt, spout), 0o666))
			if kind.Name == "plugin" {
				t.Setenv("CGO_ENABLED", "0") // With -trimpath, this reuses what `make build` compiled.
				if said, err := exec.Command("go", "build", "-trimpath", "-o", dir, "../../../examples/polyglot/stamp").CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, said)
				}
			}
			t.Setenv("XDG_CACHE_HOME", t.TempDir()) // The SDKs are unpacked there.
			_, err := file.Validate(t.Context())
			must(t, err)
		})
	}
}

func TestTextFitsTheTerminal(t *testing.T) {
	const width = 60
	texts := []string{reference.List(outline.Kinds, width)}
	for _, kind := range outline.Kinds {
		text := reference.Show(kind, outline, width)
		before, rest, _ := strings.Cut(text, "Example:\n")
		example, after, _ := strings.Cut(rest, "\n\n")
		if texts = append(texts, before+after); !json.Valid([]byte(example)) {
			t.Errorf("the example of %s is no longer JSON:\n%s", kind.Name, example)
		}
	}
	for line := range strings.SplitSeq(strings.Join(texts, ""), "\n") {
		if utf8.RuneCountInString(line) > width && len(strings.Fields(line)) > 1 || strings.Contains(line, "](") {
			t.Errorf("this is too wide, or has markup: %s", line)
		}
	}
}
