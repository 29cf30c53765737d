package host

import (
	"net/http"
	"os"
	"time"

	"github.com/topohost/topohost/host/internal/monitor"
	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/unstable/api"
)

// routesBetweenShares answer for a host of a cluster while it has no engine.
func (s *sharer) routesBetweenShares() http.Handler {
	const reason = "this host is waiting for a share of the cluster's work"
	r, joined := s.outer, time.Now()
	mux := r.server.routesWithoutRun(reason)
	r.routeRecords(mux)
	mux.Handle("GET /api/status", reply.JSON(func(*http.Request) (api.Status, error) {
		up := time.Since(joined).Seconds()
		return api.Status{
			Name: r.Name, State: api.Rebalancing, Started: joined, UptimeSeconds: up, WindowSeconds: up, Guarantees: r.Guarantees,
			Host: api.Process{PID: os.Getpid()}, Cluster: s.member.Status(), Components: []api.Component{}, Edges: []api.Edge{},
		}, nil
	}))
	mux.Handle("GET /metrics", monitor.MetricsBetweenShares(r.Name, s.member.Status))
	mux.Handle("GET /readyz", reply.JSON(func(*http.Request) (probeAnswer, error) {
		if !s.member.StandsBy() { // A rolling upgrade must not wait for a host that will get no share.
			return probeAnswer{}, api.Errorf(http.StatusServiceUnavailable, reason)
		}
		return probeAnswer{"ready"}, nil
	}))
	mux.Handle("POST /api/kill", reply.JSON(func(*http.Request) (api.Done, error) {
		s.options.Killed()
		return api.Done{State: api.Stopping, Message: "stopping"}, nil
	}))
	return mux
}
