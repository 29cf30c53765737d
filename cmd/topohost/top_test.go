package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestLooking(t *testing.T) { t.Parallel(); runScripts(t, "testdata/looking", "msgpack") }

func TestTopIsLiveInATerminalAndPlainInAPipe(t *testing.T) {
	p := newCheckedProject(t, "fig\n")
	s := p.serve()
	cmd := p.command("top", "--every", "50ms")
	cmd.Env = append(cmd.Env, "TERM=xterm")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 120})
	must(t, err)
	defer terminal.Close()
	var screen []byte
	await := func(pattern string) {
		buffer, wanted := make([]byte, 64<<10), regexp.MustCompile(pattern)
		if !eventually(func() bool {
			n, _ := terminal.Read(buffer)
			screen = append(screen, buffer[:n]...)
			return wanted.Match(screen)
		}) {
			t.Fatalf("top never showed %s:\n%q", pattern, screen)
		}
	}
	await(`count +count +2 `)
	p.write("in.txt", "fig\nbad\x1b]0;title\a\u009b2J\n")
	await(`error at .*: check: dead letter: .*it is bad�\]0;title��2J`)
	_, err = terminal.WriteString("q")
	must(t, err)
	rest, _ := io.ReadAll(terminal)
	if err := cmd.Wait(); err != nil || !strings.HasSuffix(string(screen)+string(rest), "\x1b[?25h\x1b[?1049l") {
		t.Errorf("q did not restore the terminal: %v\n%q", err, rest)
	}

	for flags, tables := range map[string]int{"top": 1, "top -n 3 --every 50ms": 3} {
		if piped := p.run(exitDone, strings.Fields(flags)...); strings.Count(piped, "out/s") != tables || strings.ContainsAny(piped, "\x1b\a\u009b") {
			t.Errorf("%s: %q", flags, piped)
		}
	}
	if strings.ContainsAny(s.log(), "\x1b\a\u009b") {
		t.Errorf("the log has escapes: %q", s.log())
	}
}
