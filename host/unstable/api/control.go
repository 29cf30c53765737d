package api

// Rebalance is the body of POST /api/rebalance. /api/activate and /api/deactivate need none.
type Rebalance struct {
	Parallelism map[string]int `json:"parallelism"`
}

// Kill is the body of POST /api/kill, which may be left out.
type Kill struct {
	// WaitSeconds is how long the topology stays deactivated before it stops.
	WaitSeconds float64 `json:"wait_seconds,omitempty"`
}

// Letters is the body of POST /api/dead/replay and /api/dead/discard.
type Letters struct {
	Component string `json:"component,omitempty"` // Empty means all.
}

// Done is the answer of a POST, which comes once it has taken effect. That of /api/kill comes as the stop begins.
type Done struct {
	State   State  `json:"state"`
	Message string `json:"message"`
}

// Replayed is the answer of POST /api/dead/replay.
type Replayed struct {
	Done
	Replayed    int64 `json:"replayed"`
	FailedAgain int64 `json:"failed_again"` // New dead letters that they have led to.
	Left        int64 `json:"left"`         // Those that cannot be replayed. The message says why.
}

// EndPath is a route of the state folder's socket alone. It answers GET at once, but its body,
// an Error whose message is empty if all went well, comes only when the host has let go of everything.
const EndPath = "/api/end"
