package host

import (
	"net/http"

	"github.com/topohost/topohost/host/internal/probe"
	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/ui"
)

// routes returns the API. Whoever serves it decides who may use it.
func (r *Run) routes() http.Handler {
	mux := http.NewServeMux()
	reply.RouteUnknown(mux)
	r.server.standingRoutes(mux)
	mux.Handle("GET /readyz", reply.JSON(r.ready))
	r.routeRecords(mux)
	r.monitor.Route(mux)
	probe.Route(mux, r.topology, r.engine)
	r.controls.Route(mux)
	return mux
}

// standingRoutes are those that need no run, and so also answer while a topology loads.
func (s *Server) standingRoutes(mux *http.ServeMux) {
	ui.Route(mux)
	mux.Handle("GET /healthz", reply.JSON(alive))
}
