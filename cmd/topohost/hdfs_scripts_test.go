package main

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

// TestHDFSRunsTheLocalScripts gives the scripts of files and write hdfs:// URLs. Each script's
// folder has a twin in HDFS, and after every command the two are made the same.
func TestHDFSRunsTheLocalScripts(t *testing.T) {
	h, dir := sharedHDFS(t), t.TempDir()
	paths, _ := filepath.Glob("testdata/script/files_*.txtar")
	for _, path := range append(paths, "testdata/script/write.txtar") {
		script, err := txtar.ParseFile(path)
		must(t, err)
		name := filepath.Base(path)
		writeFile(t, filepath.Join(dir, name), string(txtar.Format(onHDFS(script, h.url(name)+"/"))))
	}
	params := scriptParams(t, dir, "json")
	params.UpdateScripts = false
	params.Condition = func(name string) (bool, error) { return name == "hdfs", nil }
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Values["twin"] = &twin{}
		return setup(env)
	}
	params.Cmds["mirror"] = func(ts *testscript.TestScript, _ bool, _ []string) { twinOf(ts, h).mirror(ts) }
	params.Cmds["await"] = func(ts *testscript.TestScript, _ bool, args []string) {
		name := filepath.Join(twinOf(ts, h).root, args[2])
		if !eventually(func() bool {
			content, _ := h.ReadFile(name)
			return regexp.MustCompile("(?m)" + args[0]).Match(content)
		}) {
			ts.Fatalf("%s never held %s", name, args[0])
		}
	}
	testscript.Run(t, params)
}

func onHDFS(script *txtar.Archive, url string) *txtar.Archive {
	script.Comment = append([]byte("mirror\n"), regexp.MustCompile(`(?m)^[a-z].*\n`).ReplaceAll(script.Comment, []byte("${0}mirror\n"))...)
	for i, file := range script.Files {
		if file.Name == "topology.json" {
			script.Files[i].Data = regexp.MustCompile(`("(?:path|archive|bad_files)": ")([^-])`).ReplaceAll(file.Data, []byte("${1}"+url+"${2}"))
		}
	}
	return script
}

// A twin is the folder in HDFS that stands for a script's own.
type twin struct {
	site *hdfsSite
	root string
	// What both sides held after the last command: each file's content, and "" under each folder's name with a slash.
	agreed map[string]string
}

func twinOf(ts *testscript.TestScript, h *hdfsSite) *twin {
	w := ts.Value("twin").(*twin)
	if w.site == nil {
		*w = twin{h, h.path(ts.Name() + ".txtar"), nil}
		ts.Check(h.MkdirAll(w.root, 0o755))
	}
	return w
}

func (w *twin) mirror(ts *testscript.TestScript) {
	// Messages name a file by its URL, where the scripts expect its relative path.
	shorten := strings.NewReplacer(w.site.cluster.HDFS()+w.root+"/", "")
	stdout, stderr := shorten.Replace(ts.ReadFile("stdout")), shorten.Replace(ts.ReadFile("stderr"))
	_, _ = io.WriteString(ts.Stdout(), stdout) // These are in memory.
	_, _ = io.WriteString(ts.Stderr(), stderr)

	local := contents(ts, ts.MkAbs("."), filepath.Walk, os.ReadFile)
	w.push(ts, w.agreed, local)
	remote := contents(ts, w.root, w.site.Walk, func(name string) (content []byte, err error) {
		eventually(func() bool { // A file cannot be read at every moment of an append.
			content, err = w.site.ReadFile(name)
			return err == nil
		})
		return content, err
	})
	for name := range local {
		if _, kept := remote[name]; !kept {
			ts.Check(os.RemoveAll(ts.MkAbs(name)))
		}
	}
	for name, content := range remote {
		if strings.HasSuffix(name, "/") {
			ts.Check(os.MkdirAll(ts.MkAbs(name), 0o777))
		} else {
			save(ts, name, []byte(content), os.O_TRUNC)
		}
	}
	w.agreed = remote
}

func (w *twin) push(ts *testscript.TestScript, before, now map[string]string) {
	for name := range before {
		if _, kept := now[name]; !kept {
			ts.Check(w.site.RemoveAll(filepath.Join(w.root, name)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		path := filepath.Join(w.root, name)
		switch old, existed := before[name]; {
		case existed && old == now[name]:
		case strings.HasSuffix(name, "/"):
			ts.Check(w.site.MkdirAll(path, 0o755))
		case existed && strings.HasPrefix(now[name], old):
			ts.Check(extend(w.site.Client, path, len(old), now[name]))
		default:
			ts.Check(upload(w.site.Client, path, now[name]))
		}
	}
}

func contents(ts *testscript.TestScript, root string, walk func(string, filepath.WalkFunc) error, read func(string) ([]byte, error)) map[string]string {
	found := map[string]string{}
	ts.Check(walk(root, func(path string, info fs.FileInfo, err error) error {
		switch name, _ := filepath.Rel(root, path); {
		case name == "." || name == "topology.json" || strings.HasPrefix(name, ".t"): // The state and the temporary folder.
			return nil
		case err != nil:
			return err
		case info.IsDir():
			found[name+"/"] = ""
		default:
			var content []byte
			content, err = read(path)
			found[name] = string(content)
		}
		return err
	}))
	return found
}
