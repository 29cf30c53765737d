package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/unstable/api"
)

// pages follows a route to its end, and returns the items as lines.
func (s *served) pages(target string) (lines string, pages int) {
	s.Helper()
	for after := ""; ; {
		var page api.Page
		s.get(target+"&after="+after, &page)
		for _, item := range page.Items {
			lines += string(item) + "\n"
		}
		if pages, after = pages+1, page.Next; after == "" {
			return lines, pages
		}
	}
}

func newCheckedProject(t *testing.T, input string) project {
	p := newCopyProject(t)
	p.write("in.txt", input)
	p.write("check.py", `import topohost
def check(line):
    if line.startswith("bad"):
        raise topohost.Reject("it is " + line[:20])
    if line == "zero":
        print("dividing")
        return 1 / 0
    return line
`)
	p.write("topology.json", `{"name": "checked", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}}, "bolts": {
		"check": {"python": "check.py:check", "outputs": ["word"], "inputs": ["in"]},
		"count": {"use": "count", "with": {"by": ["word"]}, "inputs": ["check"], "parallelism": 2},
		"save": {"use": "table", "with": {"table": "t", "row": "{word}", "columns": {"f": ["count"]}}, "inputs": ["count"]}}}`)
	return p
}

func (s *served) awaitAnswer(target, text string) {
	s.Helper()
	if !eventually(func() bool { _, body := s.request(http.MethodGet, target, ""); return strings.Contains(body, text) }) {
		s.Fatalf("%s never had %s", target, text)
	}
}

func TestPagesAddUpToWhatTheCommandsPrint(t *testing.T) {
	input := "zero\n"
	for i := range 20 {
		input += fmt.Sprintf("bad%d\nw%d\n", i, i)
	}
	s := newCheckedProject(t, input+"last\n").serve()
	s.awaitAnswer("/api/rows?table=t", "last")
	s.awaitAnswer("/api/dead", "ZeroDivisionError")
	for target, c := range map[string]struct {
		command string
		pages   int
	}{
		"/api/dead?limit=7":                         {"dead", 3},
		"/api/dead?component=count":                 {"dead --component count", 1},
		"/api/rows?table=t&limit=5":                 {"scan t", 5},
		"/api/rows?table=t&prefix=w1&limit=10":      {"scan t --prefix w1", 2},
		"/api/state?limit=1":                        {"state", 2},
		"/api/state?component=count&limit=4":        {"state count", 6},
		"/api/state?component=count&key=w3&limit=1": {"state count w3", 1},
	} {
		if lines, pages := s.pages(target); lines != s.run(exitDone, strings.Fields(c.command)...) || pages != c.pages {
			t.Errorf("%s has %d pages, want %d and the lines of %q:\n%s", target, pages, c.pages, c.command, lines)
		}
	}
	s.expect(http.MethodGet, "/api/tables", http.StatusOK, `{"items":[{"table":"t"}]}`)
	s.expect(http.MethodGet, "/api/rows?table=t&prefix=l&after=eg", http.StatusOK, `{"items":[]}`)

	var errs, later api.Logs
	s.get("/api/errors?component=check", &errs)
	if len(errs.Entries) != 21 {
		t.Fatalf("%d errors, want one for each dead letter", len(errs.Entries))
	}
	if s.get(fmt.Sprint("/api/errors?after=", errs.Entries[18].Number), &later); len(later.Entries) != 2 {
		t.Errorf("after the 19th of 21: %v", later)
	}
	s.expect(http.MethodGet, "/api/errors", http.StatusOK, `line 7, in check\n`)
	s.expect(http.MethodGet, "/api/errors?component=count", http.StatusOK, `{"entries":[]}`)
	s.awaitAnswer("/api/logs?component=check", `"level":"info","component":"check","message":"dividing"`)

	for _, target := range []string{"/api/logs?component=chek", "/api/dead?component=chek", "/api/state?component=chek", "/api/rows?table=chek"} {
		s.expect(http.MethodGet, target, http.StatusNotFound, "chek")
	}
	for target, text := range map[string]string{
		"/api/rows": "name a table", "/api/dead?limit=1001": "from 1 to 1000", "/api/dead?after=eg": "earlier page", "/api/logs?after=x": "whole number",
		"/api/logs?level=error": "unknown parameter", "/api/state?key=a": "goes with component", "/api/state?component=count&key=a&key=b": "cannot have",
	} {
		s.expect(http.MethodGet, target, http.StatusBadRequest, text)
	}
}

func TestAHugeItemIsAbridged(t *testing.T) {
	s := newCheckedProject(t, "bad"+strings.Repeat("é", 150_000)+"\n").serve()
	s.awaitAnswer("/api/dead", "it is bad")
	lines, _ := s.pages("/api/dead?")
	var letter struct {
		Abridged bool
		Tuple    struct{ Line string }
	}
	must(t, json.Unmarshal([]byte(lines), &letter))
	if !letter.Abridged || len(lines) > 256<<10 || !strings.HasSuffix(letter.Tuple.Line, "éé…") {
		t.Errorf("%d bytes: %.200s", len(lines), lines)
	}
}
