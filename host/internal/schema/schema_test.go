package schema_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tailscale/hujson"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
)

const root = "../../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// compile returns a check of topologies. Compiling also checks the schema against that of draft 7.
func compile(t *testing.T, catalog component.Catalog) func(topology []byte) error {
	t.Helper()
	text, err := host.Schema(catalog)
	must(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("topology.schema.json", document))
	schema, err := compiler.Compile("topology.schema.json")
	must(t, err)
	return func(topology []byte) error {
		strict, err := hujson.Standardize(bytes.Clone(topology))
		if err != nil {
			return err
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(strict))
		return errors.Join(err, schema.Validate(value))
	}
}

// eachFile visits the files under folder that have the extension.
func eachFile(t *testing.T, folder, extension string, visit func(name string, text []byte)) {
	t.Helper()
	must(t, filepath.WalkDir(filepath.Join(root, folder), func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != extension {
			return err
		}
		text, err := os.ReadFile(name)
		visit(name, text)
		return err
	}))
}

func TestExamplesPass(t *testing.T) {
	catalog := standard.Catalog()
	// The program in examples/embed adds these.
	catalog.Builtins["shelve"] = func() component.Definition { return plain{} }
	catalog.Groupings["alphabet"] = func(int) component.Chooser { return nil }
	check, checked := compile(t, catalog), 0
	eachFile(t, "examples", ".json", func(name string, text []byte) {
		if bytes.Contains(text, []byte(`"spouts"`)) {
			if checked++; check(text) != nil {
				t.Errorf("%s: %v", name, check(text))
			}
		}
	})
	if checked < 10 {
		t.Errorf("only %d examples were found", checked)
	}
}

// Exit status 2 is that of a wrong topology.
var loadsPattern = regexp.MustCompile(`^(?:\[\S+\] )?(?:exec|status [013]) topohost (?:run|validate)(?: ([^-&\s]\S*))?`)

// loaded returns the files of a test script that topohost takes as topologies.
func loaded(script *txtar.Archive) map[string][]byte {
	files, topologies, folder := map[string][]byte{}, map[string][]byte{}, "."
	for _, file := range script.Files {
		files[file.Name] = file.Data
	}
	for number, line := range strings.Split(string(script.Comment), "\n") {
		switch words := strings.Fields(line); {
		case len(words) == 2 && words[0] == "cd":
			folder = path.Join(folder, words[1])
		case len(words) == 3 && (words[0] == "cp" || words[0] == "mv"):
			files[path.Join(folder, words[2])] = files[path.Join(folder, words[1])]
		}
		if match := loadsPattern.FindStringSubmatch(line); match != nil {
			name := path.Join(folder, match[1])
			if path.Ext(name) == "" || name == "." {
				name = path.Join(name, host.DefaultFile)
			}
			if text := files[name]; text != nil && path.Ext(name) == ".json" {
				topologies[fmt.Sprintf("%d: %s", number+1, name)] = text
			}
		}
	}
	return topologies
}

func TestTopologiesThatTheTestScriptsRunPass(t *testing.T) {
	check, checked := compile(t, standard.Catalog()), map[string]bool{}
	eachFile(t, "cmd/topohost/testdata", ".txtar", func(name string, script []byte) {
		for place, text := range loaded(txtar.Parse(script)) {
			if checked[string(text)] {
				continue
			}
			checked[string(text)] = true
			if err := check(text); err != nil {
				t.Errorf("%s:%s: %v", name, place, err)
			}
		}
	})
	if t.Logf("%d topologies", len(checked)); len(checked) < 100 {
		t.Error("too few were found")
	}
}
