package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/topohost/topohost/host/unstable/api"
)

func threeHosts() *api.Cluster {
	return &api.Cluster{Name: "topohost.words", Partitions: 8, Hosts: []api.ClusterHost{
		{Name: "a", Self: true, State: "active", Partitions: []int{5, 0, 1, 2, 7}, Lag: 1234, UnreadMessages: 5, UnreadBytes: 2048},
		{Name: markup, State: "starting", Partitions: []int{3, 4, 6}},
		{Name: "c\x1b[2J\n", State: "standby"},
	}}
}

func TestStatusListsTheHostsOfACluster(t *testing.T) {
	got := strings.Split(strings.Join(hostLines(threeHosts()), "\n"), "\n")
	for i, want := range []string{
		"",
		"cluster topohost.words: 3 hosts, 8 partitions",
		"host state lag unread checkpoint share partitions",
		"a (this) active 1,234 5 messages, 2.0 kB - 5 0-2,5,7",
		markup + " starting 0 0 - 3 3-4,6",
		"c�[2J standby 0 0 - 0 -",
	} {
		if strings.Join(strings.Fields(got[i]), " ") != want {
			t.Errorf("got %q, want %q", got[i], want)
		}
	}
}

// showsACluster puts a cluster into the status of a lone host, which can then be held between shares for as long as the test likes.
func showsACluster(chromium context.Context, t *testing.T) {
	s := idleProject(t).serve("topology.json")
	var running api.Status
	s.get("/api/status", &running)
	running.Cluster, running.Edges[0].Cut = threeHosts(), true
	between := api.Status{Name: running.Name, State: api.Rebalancing, Cluster: threeHosts()}
	between.Cluster.WaitingFor = "it is claiming its share"
	var status atomic.Pointer[api.Status]
	status.Store(&between)
	routes := http.NewServeMux()
	routes.Handle("/", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(s.url, "http://")}))
	routes.HandleFunc("/api/status", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(status.Load()) })
	proxy := httptest.NewServer(routes)
	t.Cleanup(proxy.Close)

	b := openUI(chromium, t, proxy.URL)
	b.sees(".banner", "Rebalancing", "waiting: it is claiming its share")
	b.seesRow("#hosts", map[string]string{"Host": markup, "Share": "3"})
	b.sees(".empty", "not processing")
	status.Store(&running)
	b.sees(".graph .label.cut", "via Kafka")
	b.seesRow("#hosts", map[string]string{"Host": "a", "Partitions": "0–2, 5, 7", "Lag": "1,234", "Unread": "5 messages, 2 KiB"})
	b.seesNo(".controls button", "Rebalance")
}
