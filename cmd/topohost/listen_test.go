package main

import (
	"net/http"
	"strings"
	"testing"
)

const copyTopology = `{"name": "copy", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
	"bolts": {"save": {"use": "table", "with": {"table": "t", "row": "{line}", "columns": {"f": ["line"]}}, "inputs": ["in"]}}}`

func newCopyProject(t *testing.T) project {
	t.Parallel()
	p := newProject(t, "msgpack")
	p.write("in.txt", "fig\n")
	p.write("topology.json", copyTopology)
	return p
}

// expect checks the status of an answer, and that its body has a text.
func (s *served) expect(method, target string, status int, text string) {
	s.Helper()
	if got, body := s.request(method, target, ""); got != status || !strings.Contains(body, text) {
		s.Errorf("%s %s with %v: %d %s, want %d and %s", method, target, s.header, got, body, status, text)
	}
}

func TestEachListenerServesItsOwnRoutes(t *testing.T) {
	s := newCopyProject(t).serve("--drpc", "0")
	s.expect(http.MethodGet, "/healthz", http.StatusOK, "ok")
	s.expect(http.MethodPost, "/healthz", http.StatusMethodNotAllowed, `{"error":"\"/healthz\" takes GET, not POST"}`)
	s.expect(http.MethodGet, "/api/nothing", http.StatusNotFound, `{"error":"there is no route \"/api/nothing\"`)
	s.expect(http.MethodPost, "/query", http.StatusNotFound, "there is no route")
	s.expect(http.MethodGet, s.drpcURL+"/healthz", http.StatusOK, "ok")
	for _, path := range []string{"/", "/api/logs", "/metrics", "/drpc/../api/logs"} {
		if status, body := s.request(http.MethodGet, s.drpcURL+path, ""); status != http.StatusNotFound {
			t.Errorf("%s: %d %s", path, status, body)
		}
	}
	if status := s.stop(); status != exitDone {
		t.Errorf("exit status %d", status)
	}
}
