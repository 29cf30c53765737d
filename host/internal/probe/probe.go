// Package probe looks at tuples on their way: a sample of a stream, the tree of one tuple, the hot keys of a bolt.
//
// A probe works only while its request lasts. It never makes a task wait for a client, and keeps no batch.
package probe

import (
	"math"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/api"
)

const (
	maxProbes  = 32
	maxSeconds = 600
)

type probes struct {
	topology *topology.Topology
	engine   *engine.Engine
	room     *semaphore.Weighted
}

// Route adds the routes that probe a running topology.
func Route(mux *http.ServeMux, t *topology.Topology, e *engine.Engine) {
	p := &probes{topology: t, engine: e, room: semaphore.NewWeighted(maxProbes)}
	mux.HandleFunc("GET /api/tap", p.admit(p.tap, "component", "stream", "input", "rate"))
	mux.HandleFunc("GET /api/trace", p.admit(reply.JSON(p.trace), "component", "seconds"))
	mux.HandleFunc("GET /api/skew", p.admit(reply.JSON(p.skew), "component", "seconds"))
}

// admit refuses a request with other parameters, or one too many.
func (p *probes) admit(route http.HandlerFunc, parameters ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if _, err := reply.Parameters(request, parameters...); err != nil {
			reply.Fail(w, err)
			return
		} else if !p.room.TryAcquire(1) {
			reply.Fail(w, api.Errorf(http.StatusTooManyRequests, "%d taps, traces and views of skew are open already", maxProbes))
			return
		}
		defer p.room.Release(1)
		route(w, request)
	}
}

// node returns the component that a request names.
func (p *probes) node(request *http.Request) (*topology.Node, error) {
	name := request.FormValue("component")
	if name == "" {
		return nil, api.Errorf(http.StatusBadRequest, "name a component. %s", p.topology.Suggest(name))
	}
	return p.topology.Find(name)
}

// number returns a parameter that must be above 0.
func number(request *http.Request, name string, otherwise, most float64) (float64, error) {
	text := request.FormValue(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || n <= 0 || n > most {
		return 0, api.Errorf(http.StatusBadRequest, "%s must be a number above 0 and up to %g, not %q", name, most, text)
	}
	return n, nil
}

func duration(request *http.Request, otherwise time.Duration) (time.Duration, error) {
	seconds, err := number(request, "seconds", otherwise.Seconds(), maxSeconds)
	return time.Duration(seconds * float64(time.Second)), err
}

var errStopping = api.Errorf(http.StatusServiceUnavailable, "the topology is stopping")
