package main

import (
	"bufio"
	"os/exec"
	"strings"
	"testing"

	"github.com/topohost/topohost/cmd/internal/starter"
)

func TestInit(t *testing.T) { runScripts(t, "testdata/init", "msgpack") }

func TestEveryTemplateWorksByTheCommandsThatInitPrints(t *testing.T) {
	needPrograms(t, "git")
	for _, template := range starter.Templates {
		t.Run(template.Name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "msgpack")
			p.env = append(p.env, "PYTHONPATH="+fromRoot(t, "python"), "TOPOHOST_BINARY=topohost") // In place of the wheel.
			_, next, _ := strings.Cut(p.typed(exitDone, "topohost init "+template.Name), "\nNext:\n")
			if !strings.HasPrefix(p.read("topology.json"), "{\n  \"$schema\": \"./topology.schema.json\",\n") {
				t.Errorf("the topology does not name its schema:\n%s", p.read("topology.json"))
			}
			p.typed(exitDone, "git init --quiet && git add --all")

			said := map[string]string{}
			for line := range strings.Lines(next) {
				line = strings.TrimSpace(line)
				switch packages, installs := strings.CutPrefix(line, "python3 -m pip install "); {
				case installs:
					for name := range strings.FieldsSeq(packages) {
						need(t, "the Python package "+name, "python3", "-c", "import importlib.metadata as m, sys; m.version(sys.argv[1])", name)
					}
				case line == template.Service+" &":
					p.env = append(p.env, "SERVICE="+p.serveOnAFreePort(template.Service))
				case line == "kill $!": // The test's end stops the service.
				case line == "topohost run --once" && template.BadRow:
					p.typed(exitDeadLetters, line)
				default:
					said[line] = p.typed(exitDone, line)
				}
			}
			if shown := said[template.Show]; strings.Count(shown, "\n") < 3 {
				t.Errorf("%s printed %q", template.Show, shown)
			}
			if dead := said["topohost dead"]; template.BadRow && strings.Count(dead, "\n") != 1 {
				t.Errorf("want one dead letter, got %q", dead)
			}
			if tested := said["python3 -m pytest"]; !strings.Contains(tested, " passed") {
				t.Errorf("pytest printed %q", tested)
			}
			if left := p.typed(exitDone, "git ls-files --modified --others --exclude-standard"); left != "" {
				t.Errorf("running the project left changes that git would show:\n%s", left)
			}
		})
	}
}

func (p project) shellCommand(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// typed returns all that a line of shell prints, which must end with the given status.
func (p project) typed(status int, line string) string {
	p.Helper()
	output, err := p.shellCommand(line).CombinedOutput()
	if exitStatus(err) != status {
		p.Fatalf("%s: %v, want status %d\n%s", line, err, status, output)
	}
	return string(output)
}

// serveOnAFreePort starts a service that takes its port as an argument, and returns the address that it prints.
func (p project) serveOnAFreePort(service string) string {
	cmd := p.shellCommand("exec " + service + " 0")
	stdout, err := cmd.StdoutPipe()
	must(p.T, err)
	must(p.T, cmd.Start())
	p.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	address, err := bufio.NewReader(stdout).ReadString('\n')
	must(p.T, err)
	return strings.TrimSpace(address)
}
