package main

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/unstable/api"
)

func TestControl(t *testing.T) {
	t.Parallel()
	needPrograms(t, "ruby")
	folder, err := filepath.Abs("testdata/multilang")
	must(t, err)
	runScripts(t, "testdata/control", "msgpack", "PYTHONPATH="+folder, "PYTHONDONTWRITEBYTECODE=1")
}

func TestControlRoutes(t *testing.T) {
	t.Parallel()
	p := newProject(t, "json")
	p.write("in.txt", "fig\n")
	p.write("topology.json", `{"name": "fruit", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
		"bolts": {"count": {"use": "count", "inputs": ["in"], "with": {"by": ["line"]}}}}`)
	s := p.serve()
	eventually(func() bool {
		var now api.Status
		s.get("/api/status", &now)
		return now.State != api.Starting
	})
	const storm = "/api/v1/topology/fruit/"
	for _, c := range []struct {
		target, body string
		status       int
		answer       string
		state        api.State
		tasks        int
	}{
		{"/api/deactivate", "", 200, `{"state":"inactive","message":"deactivated: `, api.Inactive, 1},
		{"/api/rebalance", `{"parallelism": {"count": 3}}`, 200, `from 1 to 3 tasks`, api.Inactive, 3},
		{"/api/activate", "{}", 200, `{"state":"active",`, api.Active, 3},
		{"/api/rebalance", `{"parallelism": {"count": 3}}`, 200, `nothing to change`, api.Active, 3},
		{"/api/rebalance", `{"parallelism": {"count": 2, "nope": 1}}`, 404, `no component \"nope\"`, api.Active, 3},
		{"/api/rebalance", `{"parallelism": {"count": 257}}`, 400, `from 1 to 256 tasks`, api.Active, 3},
		{"/api/rebalance", `{"parallelism": {"count": 1.5}}`, 400, `cannot read the body`, api.Active, 3},
		{"/api/rebalance", ``, 400, `name a component`, api.Active, 3},
		{"/api/dead/replay", ``, 200, `"replayed":0,"failed_again":0,"left":0`, api.Active, 3},
		{"/api/dead/replay", `{"component": "nope"}`, 404, `no component \"nope\"`, api.Active, 3},
		{"/api/dead/discard?component=count", ``, 400, `unknown parameter`, api.Active, 3},
		{"/api/kill", `{"wait_seconds": -1}`, 400, `the wait must be`, api.Active, 3},

		{storm + "deactivate", "", 200, `{"topologyOperation":"deactivate","topologyId":"fruit","status":"success"}`, api.Inactive, 3},
		{storm + "activate", "", 200, `"topologyOperation":"activate"`, api.Active, 3},
		{storm + "rebalance/30", `{"rebalanceOptions": {"numWorkers": 2, "executors": {"count": "2", "in": 2}}, "callback": "f"}`,
			200, `{"topologyOperation":"rebalance"`, api.Active, 2},
		{storm + "rebalance/0", "", 200, `"status":"success"`, api.Active, 2},
		{storm + "rebalance/0", `{"rebalanceOptions": {"executors": {"count": 0}}}`, 400, `"errorMessage":"nothing was rebalanced`, api.Active, 2},
		{storm + "kill/soon", "", 400, `whole number of seconds`, api.Active, 2},
		{"/api/v1/topology/other/kill/0", "", 404, `"errorMessage"`, api.Active, 2},
		{storm + "kill/3600", "", 200, `"topologyOperation":"kill"`, api.Stopping, 2},
		{"/api/activate", "", 409, `is stopping`, api.Stopping, 2},
		{"/api/rebalance", `{"parallelism": {"count": 3}}`, 409, `is stopping`, api.Stopping, 2},
	} {
		if status, answer := s.request(http.MethodPost, c.target, c.body); status != c.status || !strings.Contains(answer, c.answer) || !json.Valid([]byte(answer)) {
			t.Errorf("%s %s: got %d %s, want %d %s", c.target, c.body, status, answer, c.status, c.answer)
		}
		var now api.Status
		if s.get("/api/status", &now); now.State != c.state || len(now.Components[1].Tasks) != c.tasks {
			t.Errorf("after %s %s it is %s with %d tasks, want %s with %d", c.target, c.body, now.State, len(now.Components[1].Tasks), c.state, c.tasks)
		}
	}
	if status, _ := s.request(http.MethodGet, "/api/kill", ""); status != http.StatusMethodNotAllowed {
		t.Errorf("GET /api/kill: got %d", status)
	}
	if status, answer := s.request(http.MethodPost, "/api/kill", ""); status != http.StatusOK || s.wait() != exitDone {
		t.Errorf("a second kill did not cut the wait short: %d %s", status, answer)
	}
}
