package host

import (
	"net/http"

	"github.com/topohost/topohost/host/unstable/api"
)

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
