package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var (
	// A block is code, and the paragraph before it that says what to do with it.
	tutorialBlock = regexp.MustCompile("(?s)(.*?)```(\\w+)\n(.*?)```\n")
	writesFile    = regexp.MustCompile("Write `([^`]+)`:\n\n$")
	addsToFile    = regexp.MustCompile("In `([^`]+)`, add after `([^`]+)`:\n\n$")
	quotesFile    = regexp.MustCompile("is in\\s`([^`]+)`[^`]*:\n\n$")
)

// A reader follows the tutorial, with a second terminal for a run that goes on.
type reader struct {
	project
	running *exec.Cmd
}

func TestTheTutorialCanBeFollowed(t *testing.T) {
	t.Parallel()
	need(t, "the Python packages pandas and pytest", "python3", "-c", "import pandas, pytest")
	r := &reader{project: newProject(t, "msgpack")}
	r.env = append(r.env, "PYTHONPATH="+fromRoot(t, "python"))
	defer r.pressCtrlC()
	for _, block := range tutorialBlock.FindAllStringSubmatch(project{dir: fromRoot(t, "docs")}.read("tutorial.md"), -1) {
		prose, language, code := block[1], block[2], block[3]
		if strings.Contains(prose, "Press Ctrl-C") {
			r.pressCtrlC()
		}
		if m := writesFile.FindStringSubmatch(prose); m != nil {
			r.write(m[1], code)
		} else if m := addsToFile.FindStringSubmatch(prose); m != nil {
			r.shows(r.read(m[1]), m[2]+"\n")
			r.write(m[1], strings.Replace(r.read(m[1]), m[2]+"\n", m[2]+"\n"+code, 1))
		} else if m := quotesFile.FindStringSubmatch(prose); m != nil {
			r.shows(r.read(m[1]), code)
		} else if language == "text" {
			r.awaitLog(code)
		} else if language != "console" {
			t.Fatalf("nothing says what to do with\n%s", code)
		} else {
			for _, entry := range strings.Split("\n"+code, "\n$ ")[1:] {
				command, output, _ := strings.Cut(entry, "\n")
				r.enter(command, output)
			}
		}
	}
}

// enter runs a command, whose output must have the lines that are shown, in order.
func (r *reader) enter(command, shown string) {
	var typed string
	for _, m := range regexp.MustCompile(`\(Pdb\) (.*\n?)`).FindAllStringSubmatch(shown, -1) {
		typed, shown = typed+m[1], strings.Replace(shown, m[0], "", 1)
	}
	shell := func(script string) *exec.Cmd {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.Env, cmd.Stdin = r.dir, r.env, strings.NewReader(typed)
		return cmd
	}
	if strings.Contains(command, "--watch") {
		r.running = shell("exec " + command + " 2>terminal.log")
		must(r.T, r.running.Start())
		r.awaitLog(shown)
		return
	}
	if r.running != nil && strings.HasPrefix(command, "cat ") {
		eventually(func() bool { return hasLines(r.read(command[len("cat "):]), shown) })
	}
	status := exitDone
	if strings.Contains(shown, "see them with: topohost dead") || typed != "" {
		status = exitDeadLetters
	}
	output, err := shell(command).CombinedOutput()
	if exitStatus(err) != status {
		r.Fatalf("%s: %v\n%s", command, err, output)
	}
	r.shows(string(output), shown)
}

func (r *reader) awaitLog(shown string) {
	eventually(func() bool { return hasLines(r.read("terminal.log"), shown) })
	r.shows(r.read("terminal.log"), shown)
}

func (r *reader) pressCtrlC() {
	if running := r.running; running != nil {
		r.running = nil
		must(r.T, running.Process.Signal(os.Interrupt))
		must(r.T, running.Wait())
	}
}

func (r *reader) shows(text, shown string) {
	if !hasLines(text, shown) {
		r.Fatalf("the tutorial shows\n%s\nbut there is\n%s", shown, text)
	}
}

func hasLines(text, lines string) (found bool) {
	for line := range strings.Lines(lines) {
		if _, text, found = strings.Cut(text, strings.TrimSpace(line)); !found {
			return false
		}
	}
	return true
}
