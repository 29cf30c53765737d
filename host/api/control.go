package api

// Rebalance is the body of POST /api/rebalance. /api/activate, /api/deactivate and /api/kill need none.
type Rebalance struct {
	Parallelism map[string]int `json:"parallelism"`
}

// Letters is the body of POST /api/dead/replay and /api/dead/discard.
type Letters struct {
	Component string `json:"component,omitempty"` // Empty means all.
}

// Done is the answer of a POST, which comes once it has taken effect.
type Done struct {
	State   State  `json:"state"`
	Message string `json:"message"`
}
