// Package stormapi answers the read routes of Storm UI's REST API, for the dashboards and exporters that were made for it.
//
// A host plays a cluster of one machine, which has one worker and one topology. Names and
// types are Storm's: latencies and capacity are text, memory is in MB, and a core is 100.
package stormapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/user"
	"strconv"
	"sync"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/monitor"
	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/unstable/api"
)

// version is that of the Storm whose API this is. Exporters parse it, and choose their routes by it.
const version = "2.8.0-topohost"

// A Run is what the routes tell of.
type Run struct {
	*monitor.Monitor
	Settings component.Settings
	Config   json.RawMessage // The topology's, without its secrets.
	// Errors returns a component's recent errors, oldest first.
	Errors func(component string) []api.LogEntry
}

// Route adds the routes. Like Storm, they ignore parameters that they do not know.
func (r *Run) Route(mux *http.ServeMux) {
	for path, answer := range map[string]func(*query) (any, error){
		"cluster/summary":                     (*query).clusterSummary,
		"cluster/configuration":               (*query).clusterConfiguration,
		"nimbus/summary":                      (*query).nimbusSummary,
		"supervisor/summary":                  (*query).supervisorSummary,
		"supervisor":                          (*query).supervisorPage,
		"history/summary":                     (*query).historySummary,
		"topology/summary":                    (*query).topologySummary,
		"topology/{id}":                       (*query).topologyPage,
		"topology/{id}/metrics":               (*query).topologyMetrics,
		"topology/{id}/lag":                   (*query).topologyLag,
		"topology/{id}/component/{component}": (*query).componentPage,
		"topology-workers/{id}":               (*query).topologyWorkers,
	} {
		mux.Handle("GET /api/v1/"+path, Handler(func(request *http.Request) (any, error) {
			q, err := r.newQuery(request)
			if err != nil {
				return nil, err
			}
			return answer(q)
		}))
	}
}

// Handler is reply.JSON with errors in Storm's form.
func Handler[Answer any](route func(*http.Request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		answer, err := route(request)
		if err == nil {
			reply.Write(w, http.StatusOK, answer)
			return
		}
		failure := &api.Error{Status: http.StatusInternalServerError}
		errors.As(err, &failure)
		reply.Write(w, failure.Status, map[string]string{
			"error": fmt.Sprintf("%d %s", failure.Status, http.StatusText(failure.Status)), "errorMessage": secret.Hide(err.Error()),
		})
	}
}

// A query is one request.
type query struct {
	*Run
	request *http.Request
	window  window
	host    string
	port    int // The one that was asked, or 0 for the state folder's socket.
}

func (r *Run) newQuery(request *http.Request) (q *query, err error) {
	if id := request.PathValue("id"); id != "" && !r.Names(id) {
		return nil, api.Errorf(http.StatusNotFound, "there is no topology %q; this host runs %q", id, r.ID())
	}
	q = &query{Run: r, request: request, host: hostname()}
	if address, ok := request.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		q.port = address.Port
	}
	q.window, err = parseWindow(request.URL.Query())
	return q, err
}

var hostname = sync.OnceValue(func() string {
	if name, err := os.Hostname(); err == nil {
		return name
	}
	return "localhost"
})

var owner = sync.OnceValue(func() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return strconv.Itoa(os.Getuid())
})
