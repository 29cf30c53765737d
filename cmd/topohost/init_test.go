package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/topohost/topohost/cmd/internal/starter"
)

func TestInit(t *testing.T) { runScripts(t, "testdata/init", "msgpack") }

func TestEveryTemplateWorksByTheCommandsThatInitPrints(t *testing.T) {
	needPrograms(t, "git")
	need(t, "the Python package pytest", "python3", "-c", "import pytest")
	for _, template := range starter.Templates {
		t.Run(template.Name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "msgpack")
			p.env = append(p.env, "PYTHONPATH="+fromRoot(t, "python"), "TOPOHOST_BINARY=topohost") // In place of the wheel.
			shell := func(line string) string {
				cmd := exec.Command("sh", "-c", line)
				cmd.Dir, cmd.Env = p.dir, p.env
				output, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%s: %v\n%s", line, err, output)
				}
				return string(output)
			}
			_, next, _ := strings.Cut(shell("topohost init "+template.Name), "\nNext:\n")
			if !strings.HasPrefix(p.read("topology.json"), "{\n  \"$schema\": \"./topology.schema.json\",\n") {
				t.Errorf("the topology does not name its schema:\n%s", p.read("topology.json"))
			}
			shell("git init --quiet && git add --all")

			said := map[string]string{}
			for line := range strings.Lines(next) {
				if line = strings.TrimSpace(line); !strings.Contains(line, "pip install") {
					said[line] = shell(line)
				}
			}
			if shown := said[template.Show]; strings.Count(shown, "\n") < 3 {
				t.Errorf("%s printed %q", template.Show, shown)
			}
			if tested := said["python3 -m pytest"]; !strings.Contains(tested, " passed in ") {
				t.Errorf("pytest printed %q", tested)
			}
			if left := shell("git ls-files --modified --others --exclude-standard"); left != "" {
				t.Errorf("running the project left changes that git would show:\n%s", left)
			}
		})
	}
}
