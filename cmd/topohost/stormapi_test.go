package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// stormAnswer returns the values of a Storm route in JSON, by paths such as "bolts.nap.acked".
// An item of a list goes by the first of its naming fields, or else by its index.
func (s *served) stormAnswer(route string) map[string]string {
	s.Helper()
	var answer any
	s.get("/api/v1/"+route, &answer)
	values := map[string]string{}
	var walk func(path string, v any)
	walk = func(path string, v any) {
		switch v := v.(type) {
		case map[string]any:
			for key, member := range v {
				walk(path+"."+key, member)
			}
		case []any:
			for i, item := range v {
				walk(path+"."+nameOfItem(item, i), item)
			}
		default:
			encoded, _ := json.Marshal(v)
			values[path[1:]] = string(encoded)
		}
	}
	walk("", answer)
	return values
}

func nameOfItem(item any, index int) string {
	object, _ := item.(map[string]any)
	for _, key := range []string{"spoutId", "boltId", "window", "stream", "stream_id"} {
		if name, found := object[key]; found {
			return fmt.Sprint(name)
		}
	}
	if _, isComponent := object["emitted"].([]any); isComponent {
		return fmt.Sprint(object["id"])
	}
	return strconv.Itoa(index)
}

// expectStorm takes lines of a path, a space, and a pattern for the value.
func (s *served) expectStorm(route, want string) {
	s.Helper()
	values := s.stormAnswer(route)
	for line := range strings.Lines(strings.TrimSpace(want)) {
		path, pattern, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !regexp.MustCompile("^(" + pattern + ")$").MatchString(values[path]) {
			s.Errorf("%s: %s is %s, want %s", route, path, values[path], pattern)
		}
	}
}

// checkStormRoutes is part of TestFiguresOfAKnownJob.
func checkStormRoutes(t *testing.T, s *served) {
	id := strings.Trim(s.stormAnswer("topology/summary")["topologies.0.encodedId"], `"`)
	port := s.url[strings.LastIndex(s.url, ":")+1:]
	for route, want := range map[string]string{
		"cluster/summary": `
			stormVersion "2\.\d+\.\d+-topohost"
			tasksTotal 7
			slotsFree 0
			totalMem [1-9]\d+
			memAssignedPercentUtil "\d+\.\d{3}"`,
		"cluster/configuration": `
			topology.message.timeout.secs 30
			region "north"
			db.password "\*\*\*"`,
		"nimbus/summary":         `nimbuses.0.status "Leader"`,
		"supervisor/summary":     `supervisors.0.usedMem [1-9]\d*`,
		"supervisor":             `workers.0.componentNumTasks.everyone 3`,
		"history/summary":        `topo-history.0 "known figures-1-\d+"`,
		"topology-workers/" + id: `hostPortList.0.port ` + port,
		"topology/summary": `
			topologies.0.id "known figures-1-\d+"
			topologies.0.status "ACTIVE"
			topologies.0.uptime "(\d+m )?\d+s"
			topologies.0.executorsTotal 7`,
		"topology/" + id + "?window=600&sys=1&_=123": `
			window "600"
			windowHint "10m 0s"
			msgTimeout 30
			configuration.db.password "\*\*\*"
			topologyStats.86400.windowPretty "1d 0h 0m 0s"
			topologyStats.10800.transferred 363
			topologyStats.:all-time.acked 42
			topologyStats.600.completeLatency "[1-9]\d*\.\d{3}"
			spouts.in.emitted 42
			spouts.in.lastError ""
			spouts.in.errorTime null
			bolts.nap.executors 2
			bolts.nap.executed 42
			bolts.nap.failed 2
			bolts.nap.capacity "[01]\.\d{3}"
			bolts.nap.executeLatency "[1-9]\d*\.\d{3}"`,
		"topology/" + id + "/metrics?window=:all-time": `
			window ":all-time"
			spouts.in.acked.default.value 42
			bolts.nap.emitted.rare.value 1
			bolts.nap.transferred.default.value 320
			bolts.nap.failed.default.component_id "in"
			bolts.nap.failed.default.value 2
			bolts.nap.executed_ms_avg.default.value "[1-9]\d*\.\d{3}"`,
		"topology/known%20figures/component/" + url.PathEscape(awkwardName): `
			componentType "bolt"
			boltStats.600.executed 81
			inputStats.default.acked 80
			inputStats.rare.acked 1
			executorStats.0.id "\[1-1\]"
			executorStats.0.executed 81`,
	} {
		s.expectStorm(route, want)
		if strings.Contains(s.get("/api/v1/"+route, nil), "hunter2") {
			t.Errorf("%s shows the password", route)
		}
	}
	s.expect(http.MethodGet, "/api/v1/topology/other-1-2", http.StatusNotFound, `"errorMessage":"there is no topology \"other-1-2\"`)
	s.expect(http.MethodGet, "/api/v1/topology/"+id+"/component/nop", http.StatusNotFound, `"error":"404 Not Found"`)
	s.expect(http.MethodGet, "/api/v1/topology/"+id+"?window=-1", http.StatusBadRequest, "window must be a whole number")
	s.expect(http.MethodGet, "/api/v1/topology/"+id+"/lag", http.StatusOK, "{}")
}

// checkStormErrors is part of TestFiguresOfTrees.
func checkStormErrors(s *served) {
	s.expectStorm("topology/trees", `
		bolts.judge.lastError ".*seven is unlucky.*"
		bolts.judge.errorLapsedSecs \d+`)
	s.expectStorm("topology/trees/component/judge", `
		componentErrors.0.error ".*seven is unlucky.*"
		inputStats.default.failed 0
		inputStats.odd.failed 1`)
	s.expectStorm("topology/trees/component/numbers", `
		spoutSummary.:all-time.acked 9
		outputStats.odd.failed 1
		outputStats.odd.completeLatency "[1-9]\d*\.\d{3}"`)
}
