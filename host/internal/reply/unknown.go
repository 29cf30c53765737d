package reply

import (
	"net/http"
	"strings"

	"github.com/topohost/topohost/host/unstable/api"
)

// RouteUnknown makes mux answer what it has no route for with an api.Error.
func RouteUnknown(mux *http.ServeMux) {
	mux.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			if _, pattern := mux.Handler(&http.Request{Method: method, Host: request.Host, URL: request.URL}); pattern != "/" {
				allowed = append(allowed, method)
			}
		}
		if len(allowed) == 0 {
			Fail(w, api.Errorf(http.StatusNotFound, "there is no route %q; docs/api.md lists them", request.URL.Path))
			return
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		Fail(w, api.Errorf(http.StatusMethodNotAllowed, "%q takes %s, not %s", request.URL.Path, strings.Join(allowed, " or "), request.Method))
	})
}
