package host

import (
	"net/http"

	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/probe"
	"github.com/topohost/topohost/host/internal/topology"
)

// routes returns the API. Whoever serves it decides who may use it.
func (r *Run) routes(t *topology.Topology) *http.ServeMux {
	mux := http.NewServeMux()
	inspect.Route(mux, r.store)
	probe.Route(mux, t, r.engine)
	return mux
}
