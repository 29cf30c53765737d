package steering

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/stormapi"
	"github.com/topohost/topohost/host/unstable/api"
)

type stormAnswer struct {
	Operation string `json:"topologyOperation"`
	ID        string `json:"topologyId"`
	Status    string `json:"status"`
}

type stormRebalance struct {
	Options struct {
		Executors map[string]json.Number `json:"executors"`  // Storm also takes them as text.
		Workers   json.Number            `json:"numWorkers"` // There is always one.
	} `json:"rebalanceOptions"`
	Callback string `json:"callback"` // For JSONP, which would let other origins read the answer.
}

func (c Controls) routeStorm(mux *http.ServeMux) {
	route := func(operation, rest string, action func(*http.Request) (string, error)) {
		mux.Handle("POST /api/v1/topology/{id}/"+operation+rest, stormapi.Handler(func(request *http.Request) (stormAnswer, error) {
			id := request.PathValue("id")
			err := c.checkID(id)
			if err == nil {
				_, err = action(request)
			}
			return stormAnswer{operation, id, "success"}, withStatus(err)
		}))
	}
	route("activate", "", func(*http.Request) (string, error) { return c.Engine.Activate() })
	route("deactivate", "", func(request *http.Request) (string, error) { return c.Engine.Deactivate(request.Context()) })
	route("rebalance", "/{wait}", c.rebalanceAsStorm)
	route("kill", "/{wait}", func(request *http.Request) (string, error) {
		wait, err := waitOf(request)
		if err != nil {
			return "", err
		}
		return c.kill(float64(wait))
	})
}

func (c Controls) checkID(id string) error {
	if !c.Names(id) {
		return api.Errorf(http.StatusNotFound, "there is no topology %q here; /api/v1/topology/summary has the ID", id)
	}
	return nil
}

func waitOf(request *http.Request) (seconds uint64, err error) {
	text := request.PathValue("wait")
	if seconds, err = strconv.ParseUint(text, 10, 32); err != nil {
		return 0, api.Errorf(http.StatusBadRequest, "the wait must be a whole number of seconds, not %q", text)
	}
	return seconds, nil
}

// rebalanceAsStorm does not wait: Storm does so that tuples can finish, which a checkpoint sees to.
func (c Controls) rebalanceAsStorm(request *http.Request) (string, error) {
	var body stormRebalance
	if _, err := waitOf(request); err != nil {
		return "", err
	} else if err := reply.Decode(request, &body); err != nil {
		return "", err
	}
	parallelism := map[string]int{}
	for name, number := range body.Options.Executors {
		tasks, err := strconv.Atoi(number.String())
		if err != nil {
			return "", api.Errorf(http.StatusBadRequest, "the executors of %q must be a whole number, not %s", name, number)
		}
		parallelism[name] = tasks
	}
	return c.Engine.Rebalance(request.Context(), parallelism)
}
