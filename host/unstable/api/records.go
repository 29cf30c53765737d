package api

import (
	"encoding/json"
	"time"
)

// Logs is the answer of GET /api/logs and GET /api/errors, which take component=NAME and after=NUMBER.
type Logs struct {
	Entries []LogEntry `json:"entries"` // Oldest first.
}

// A LogEntry is one message. That of an error has its traceback in the later lines.
type LogEntry struct {
	Number    int64     `json:"number"`
	Time      time.Time `json:"time"`
	Level     string    `json:"level"` // "info", "warning" or "error".
	Component string    `json:"component,omitempty"`
	Task      *int      `json:"task,omitempty"` // Its index.
	Message   string    `json:"message"`
}

// A Page is the answer of the routes that read the store. Each takes limit=N and after=NEXT, and has
// items like the lines of a command: /api/dead?component=NAME of "dead", /api/rows?table=NAME&prefix=TEXT
// of "scan", and /api/state?component=NAME&key=VALUE of "state". Those of /api/tables are {"table": NAME}.
type Page struct {
	Items []json.RawMessage `json:"items"`
	Next  string            `json:"next,omitempty"` // Empty on the last page.
}

// Topology is the answer of GET /api/topology: what the file says, with variables filled in and "***" for each secret.
type Topology struct {
	Name       string          `json:"name"`
	Config     json.RawMessage `json:"config"`
	Components []Definition    `json:"components"` // Producers come before their consumers.
}

// A Definition is one component of a Topology.
type Definition struct {
	Name string `json:"name"`
	Role string `json:"role"` // "spout" or "bolt".
	Kind string `json:"kind"`
	// Options is the component's whole object, with keys such as "python", "inputs", "with" and "env".
	Options json.RawMessage `json:"options"`
}
