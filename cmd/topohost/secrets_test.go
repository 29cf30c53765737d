package main

import (
	"net/http"
	"strings"
	"testing"
)

// Every secret has this in it, and nothing else does.
const secretMark = "Zq9"

func TestSecretsAreShownNowhereButReachTheFunctionAndTheData(t *testing.T) {
	p := newCopyProject(t)
	p.env = append(p.env, "INHERITED_SECRET=inheritedZq9", "PW=in-urlZq9")
	p.write("in.txt", "raise\ndie\nfig\nretry\n")
	p.write("leak.py", `import os, sys, topohost
def leak(line, *, api_key, db, headers):
    known = [api_key, db, headers, os.environ["PGPASSWORD"], os.environ["INHERITED_SECRET"], db.split(":")[2].split("@")[0]]
    print("printing", known, file=sys.stderr, flush=True)
    if line == "raise":
        raise ValueError(f"refused {known}")
    if line == "die":
        os._exit(1)
    if line == "retry" and os.path.exists("down"):
        raise topohost.Retry(f"down {known}")
    return api_key
`)
	p.write("topology.json", `{"name": "leaky", "config": {"broker.password": "configZq9"},
		"spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}}, "bolts": {
		"leak": {"python": "leak.py:leak", "outputs": ["token"], "inputs": ["in"], "env": {"PGPASSWORD": "it's \"env\\Zq9"},
			"with": {"api_key": "${KEY}", "db": "postgres://me:${PW}@db/x", "headers": {"Authorization": "Bearer headerZq9"}}},
		"count": {"use": "count", "with": {"by": ["token"]}, "inputs": ["leak"]},
		"save": {"use": "write", "with": {"path": "out.jsonl"}, "inputs": ["leak"]}}}`)
	s := p.serve("--set", "KEY=optionZq9")
	s.awaitAnswer("/api/dead", `"line":"die"`)
	s.awaitAnswer("/api/state?component=count", `{"key":{"token":"***"},"state":{"count":2}}`)
	p.write("down", "")
	p.write("in.txt", p.read("in.txt")+"retry\n")
	s.awaitAnswer("/api/status", "down ['***', 'postgres://me:***@db/x'")
	s.expect(http.MethodGet, "/api/errors", http.StatusOK, "ValueError: refused ['***'")
	s.expect(http.MethodGet, "/api/topology", http.StatusOK, `"config":{"broker.password":"***"}`)

	shown := map[string]string{"the log": s.log()}
	for _, path := range []string{
		"/api/logs", "/api/errors", "/api/dead", "/api/status", "/api/topology", "/metrics",
		"/api/v1/cluster/configuration", "/api/v1/topology/leaky", "/api/v1/topology/leaky/component/leak",
	} {
		shown[path] = s.get(path, nil)
	}
	for _, command := range []string{"dead", "status", "graph --set KEY=optionZq9"} {
		shown[command] = p.run(exitDone, strings.Fields(command)...)
	}
	for where, text := range shown {
		if strings.Contains(text, secretMark) {
			t.Errorf("%s has a secret:\n%s", where, text)
		}
	}
	if !eventually(func() bool { return strings.HasPrefix(p.read("out.jsonl"), `{"token":"optionZq9"}`) }) {
		t.Errorf("the data is %q", p.read("out.jsonl"))
	}
}
