package host

import (
	"net/http"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cep"
	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/probe"
	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/stormapi"
	"github.com/topohost/topohost/host/internal/ui"
	"github.com/topohost/topohost/host/unstable/api"
)

// routes returns the API. Whoever serves it decides who may use it.
func (r *Run) routes() http.Handler {
	mux := http.NewServeMux()
	reply.RouteUnknown(mux)
	r.server.standingRoutes(mux)
	mux.Handle("GET /readyz", reply.JSON(r.ready))
	r.routeRecords(mux)
	r.monitor.Route(mux)
	r.stormRoutes().Route(mux)
	probe.Route(mux, r.topology, r.engine)
	r.controls.Route(mux)
	var definitions []component.Definition
	for _, n := range r.topology.Nodes {
		definitions = append(definitions, n.Definition)
	}
	cep.Route(mux, definitions)
	return mux
}

func (r *Run) stormRoutes() *stormapi.Run {
	return &stormapi.Run{
		Monitor: r.monitor, Settings: r.topology.Settings, Config: r.topology.ShownConfig(),
		Errors: func(component string) []api.LogEntry { return r.server.journal.Errors(component, 0) },
	}
}

// standingRoutes are those that need no run, and so also answer while a topology loads.
func (s *Server) standingRoutes(mux *http.ServeMux) {
	ui.Route(mux)
	mux.Handle("GET /healthz", reply.JSON(alive))
}

// routeRecords adds the routes for what a run was given, has said and has stored.
func (r *Run) routeRecords(mux *http.ServeMux) {
	r.server.journal.Route(mux, func(name string) error {
		_, err := r.topology.Find(name)
		return err
	})
	inspect.Route(mux, r.store)
	mux.Handle("GET /api/topology", reply.JSON(r.definitions))
}

func (r *Run) definitions(request *http.Request) (api.Topology, error) {
	answer := api.Topology{Name: r.topology.Name, Config: r.topology.ShownConfig()}
	for _, n := range r.topology.Nodes {
		answer.Components = append(answer.Components, api.Definition{Name: n.Name, Role: n.Role(), Kind: n.Kind, Options: n.Shown()})
	}
	_, err := reply.Parameters(request)
	return answer, err
}

type probeAnswer struct {
	Status string `json:"status"`
}

func alive(*http.Request) (probeAnswer, error) { return probeAnswer{"ok"}, nil }

// ready tells a load balancer whether to send calls here. A rebalance only delays them.
func (r *Run) ready(*http.Request) (probeAnswer, error) {
	if state := r.engine.Phase(); state != api.Active && state != api.Rebalancing {
		return probeAnswer{}, api.Errorf(http.StatusServiceUnavailable, "the topology is %s", state)
	}
	return probeAnswer{"ready"}, nil
}
