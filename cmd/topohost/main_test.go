package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this test binary on PATH as topohost, so the real command runs under the race detector.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"topohost": main}) }

// patience bounds every wait for a condition. Only a failing test waits this long.
const patience = time.Minute

var codecs = []string{"msgpack", "json"}

func skipWithout(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

func needPrograms(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			skipWithout(t, program)
		}
	}
}

// need skips the test unless probe, a command, succeeds.
func need(t *testing.T, what string, probe ...string) {
	t.Helper()
	if exec.Command(probe[0], probe[1:]...).Run() != nil {
		skipWithout(t, what)
	}
}

// pythonFolder sees through launchers such as pyenv's, which are slow and need a home.
var pythonFolder = sync.OnceValues(func() (string, error) {
	path, err := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	return filepath.Dir(strings.TrimSpace(string(path))), err
})

var hasMsgpack = sync.OnceValue(func() bool { return exec.Command("python3", "-c", "import msgpack").Run() == nil })

// environment returns the variables under which topohost's Python and Ruby speak codec.
func environment(t *testing.T, codec string) []string {
	t.Helper()
	folder, err := pythonFolder()
	if err != nil {
		skipWithout(t, "python3")
	}
	// testscript made the first folder on PATH, for topohost.
	ours, rest, _ := strings.Cut(os.Getenv("PATH"), ":")
	variables := []string{
		"PATH=" + ours + ":" + folder + ":" + rest, "XDG_CACHE_HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0",
	}
	if codec == "json" {
		hiding := t.TempDir()
		writeFile(t, filepath.Join(hiding, "msgpack.py"), "raise ImportError")
		writeFile(t, filepath.Join(hiding, "msgpack.rb"), "raise LoadError")
		return append(variables, "PYTHONPATH="+hiding, "RUBYLIB="+hiding)
	}
	if !hasMsgpack() {
		skipWithout(t, "the Python package msgpack")
	}
	return variables
}

// A project is a folder to run topohost in.
type project struct {
	*testing.T
	dir string
	env []string
}

func newProject(t *testing.T, codec string) project {
	return project{t, t.TempDir(), append(os.Environ(), environment(t, codec)...)}
}

func (p project) command(args ...string) *exec.Cmd {
	cmd := exec.Command("topohost", args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// run returns the standard output of a command that must end with the given status.
func (p project) run(status int, args ...string) string {
	p.Helper()
	var stderr bytes.Buffer
	cmd := p.command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if exitStatus(err) != status {
		p.Fatalf("topohost %q: %v, want status %d\n%s", args, err, status, &stderr)
	}
	return string(stdout)
}

func exitStatus(err error) int {
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return exit.ExitCode()
	} else if err != nil {
		return -2
	}
	return 0
}

// scan returns a table's cells by row key.
func (p project) scan(args ...string) map[string]map[string]string {
	p.Helper()
	rows := map[string]map[string]string{}
	for line := range strings.Lines(p.run(0, append([]string{"scan"}, args...)...)) {
		var row struct {
			Row   string
			Cells map[string]string
		}
		must(p.T, json.Unmarshal([]byte(line), &row))
		rows[row.Row] = row.Cells
	}
	return rows
}

func (p project) write(name, content string) { writeFile(p.T, filepath.Join(p.dir, name), content) }

func (p project) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(condition func() bool) bool {
	for began := time.Now(); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > patience {
			return false
		}
	}
	return true
}
