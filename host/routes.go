package host

import (
	"net/http"

	"github.com/topohost/topohost/host/internal/inspect"
)

// routes returns the API. Whoever serves it decides who may use it.
func (r *Run) routes() *http.ServeMux {
	mux := http.NewServeMux()
	inspect.Route(mux, r.store)
	return mux
}
