package main

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
)

func TestCommands(t *testing.T) {
	folder, err := filepath.Abs("testdata/multilang")
	must(t, err)
	runScripts(t, "testdata/commands", "msgpack", "PYTHONPATH="+folder, "PYTHONDONTWRITEBYTECODE=1")
}

func TestEveryCommandLeavesANewerStoreAlone(t *testing.T) {
	for name, renew := range map[string]func(t *testing.T, store string){
		"format 2": func(t *testing.T, store string) {
			db, err := pebble.Open(store, &pebble.Options{Merger: &pebble.Merger{Name: "topohost.cells", Merge: pebble.DefaultMerger.Merge}})
			must(t, err)
			must(t, errors.Join(db.Set([]byte("f"), []byte("2"), pebble.Sync), db.Close()))
		},
		"files of a newer format": func(t *testing.T, store string) {
			writeFile(t, filepath.Join(store, "marker.format-version.000999.999"), "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "msgpack")
			p.write("in.txt", "fig\n")
			p.write("topology.json", `{"name": "copy", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
				"bolts": {"save": {"use": "write", "with": {"path": "out.txt"}, "inputs": ["in"]}}}`)
			p.run(0, "run", "--once")
			renew(t, filepath.Join(p.dir, ".topohost/copy/topohost.db"))
			before := filesIn(t, p.dir)
			for _, command := range []string{
				"run --once", "run --once --fresh", "scan t", "state", "state in --reset", "dead", "dead replay", "dead discard",
			} {
				said, err := p.command(strings.Fields(command)...).CombinedOutput()
				if exitStatus(err) != exitMistake || !strings.Contains(string(said), "has "+name+", and this topohost reads format 1") {
					t.Errorf("%s: %v: %s", command, err, said)
				}
				if !maps.Equal(before, filesIn(t, p.dir)) {
					t.Fatalf("%s changed the files", command)
				}
			}
		})
	}
}

func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			files[path] = string(content)
		}
		return err
	}))
	return files
}
