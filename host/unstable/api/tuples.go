package api

import (
	"encoding/json"
	"time"
)

// DefaultTapRate is how many samples a second a tap gives at most, unless it is told.
const DefaultTapRate = 10

// A Sample is one line of GET /api/tap?component=NAME&stream=NAME&input=true&rate=N.
type Sample struct {
	Time   time.Time       `json:"time"`
	Task   int             `json:"task"` // Its index.
	Stream string          `json:"stream"`
	Place  string          `json:"place,omitempty"` // That of the input record which it descends from.
	Tuple  json.RawMessage `json:"tuple"`           // An object, with the fields in order.
	// Abridged says that long values were cut.
	Abridged bool `json:"abridged,omitempty"`
}

// A Trace is the answer of GET /api/trace?component=NAME&seconds=N: the way of the next tuple that it emits, or without one any spout.
type Trace struct {
	Place string `json:"place"` // That of the input record.
	// Finished is false if the time ran out while a bolt still had some of it.
	Finished bool    `json:"finished"`
	TotalMS  float64 `json:"total_ms"`
	Spans    []Span  `json:"spans"` // The first is the spout's, and a parent comes before its children.
}

// A Span is what one task did with the tuples of a Trace that one other task sent it. Times count from the spout's emit.
type Span struct {
	Parent    int    `json:"parent"` // Its place in Spans, or -1.
	Component string `json:"component"`
	Task      int    `json:"task"` // Its index.
	Received  int    `json:"received"`
	// Batch is how many tuples the bolt was working on together with these.
	Batch    int     `json:"batch"`
	QueuedMS float64 `json:"queued_ms"`
	BeganMS  float64 `json:"began_ms"`
	EndedMS  float64 `json:"ended_ms"`
	Emitted  int     `json:"emitted"`
	// Samples are the first of those emitted.
	Samples []Sample `json:"samples,omitempty"`
	Error   string   `json:"error,omitempty"`
}

// Skew is the answer of GET /api/skew?component=NAME&seconds=N, which watches a bolt's input for a moment.
type Skew struct {
	Seconds float64  `json:"seconds"`
	Fields  []string `json:"fields"` // Those of the key. Without a keyed input there are none, and no Keys.
	Tuples  int64    `json:"tuples"`
	ByTask  []int64  `json:"by_task"`
	Keys    []HotKey `json:"keys"` // The most frequent first.
}

// A HotKey is a key with many tuples.
type HotKey struct {
	Key   json.RawMessage `json:"key"` // A list of the values of the fields.
	Share float64         `json:"share"`
	Task  int             `json:"task"` // Its index.
}
