package api

import (
	"encoding/json"
	"time"
)

// Policies answers GET /api/policies.
type Policies struct {
	Bolts []PolicyBolt `json:"bolts"`
}

// A PolicyBolt is a cep bolt. Policies can be changed if it is Editable, and added or removed if it has a Folder.
type PolicyBolt struct {
	Component string        `json:"component"`
	Editable  bool          `json:"editable"`
	Folder    bool          `json:"folder"`
	Inputs    []PolicyInput `json:"inputs"`
	Policies  []Policy      `json:"policies"`
}

// A PolicyInput is a stream that a policy can define, and the fields that its attributes can be.
type PolicyInput struct {
	Stream string   `json:"stream"`
	Fields []string `json:"fields"`
}

// A Policy with an Error has a file that was rejected. It is still Running if it had a sound version before.
type Policy struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Running     bool   `json:"running"`
	Error       string `json:"error,omitempty"`
	// Text and RunningText are given only for a policy that is asked for by name, and the second only beside an Error.
	Text        string `json:"text,omitempty"`
	RunningText string `json:"running_text,omitempty"`
	PolicyCounts
}

// PolicyCounts are totals since a policy was added, except for Matches and Held.
type PolicyCounts struct {
	Alerts     int64 `json:"alerts"`
	Suppressed int64 `json:"suppressed_alerts"`
	Dropped    int64 `json:"dropped_matches"`
	Refused    int64 `json:"refused_events"`
	Matches    int64 `json:"partial_matches"`
	Held       int64 `json:"held"`
}

// A PolicyChange is the body of POST /api/policies/save and /api/policies/remove.
type PolicyChange struct {
	Component string `json:"component,omitempty"` // Needed if there are several cep bolts.
	Name      string `json:"name"`
	Text      string `json:"text,omitempty"`
}

// PolicyChanged answers a PolicyChange.
type PolicyChanged struct {
	Message string `json:"message"`
}

// Alerts answers GET /api/alerts, with the newest first.
type Alerts struct {
	Alerts []Alert `json:"alerts"`
}

// An Alert has the fields of the tuple, and when and where it was raised.
type Alert struct {
	Component string          `json:"component"`
	Raised    time.Time       `json:"raised"`
	Policy    string          `json:"policy"`
	Severity  string          `json:"severity"`
	Query     string          `json:"query"`
	Time      string          `json:"time"`
	Values    json.RawMessage `json:"values"`
	Events    json.RawMessage `json:"events"`
}
