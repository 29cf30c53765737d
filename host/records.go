package host

import (
	"net/http"

	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/unstable/api"
)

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
