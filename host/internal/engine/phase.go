package engine

import "github.com/topohost/topohost/host/api"

// Phase says what the topology is doing.
func (e *Engine) Phase() api.State {
	if e.stopping.Load() {
		return api.Stopping
	}
	return api.Active
}
