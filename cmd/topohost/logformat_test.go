package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/unstable/api"
)

func TestEveryLineOfAJSONLogIsAnObject(t *testing.T) {
	p := newCheckedProject(t, "zero\nfig\n")
	for _, c := range []struct {
		flags  string
		status int
		want   []string
	}{
		{"--once", exitDeadLetters, []string{`info check dividing`, `(?s)warning check dead letter: .*Traceback`, `done: 2 tuples`}},
		{"--once --set A=1", exitMistake, []string{`error  topology.json: --set A names a variable`}},
		{"--for ever", exitMistake, []string{`error  invalid argument "ever"`}},
	} {
		said, err := p.command(append([]string{"run", "--log-format", "json"}, strings.Fields(c.flags)...)...).CombinedOutput()
		var read string
		for line := range strings.Lines(string(said)) {
			var entry api.LogEntry
			if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Time.IsZero() {
				t.Errorf("%s: %q: %v", c.flags, line, err)
			}
			read += entry.Level + " " + entry.Component + " " + entry.Message + "\n"
		}
		for _, pattern := range c.want {
			if exitStatus(err) != c.status || !regexp.MustCompile(pattern).MatchString(read) {
				t.Errorf("%s: %v, want status %d and %s in\n%s", c.flags, err, c.status, pattern, read)
			}
		}
	}
}
