package api

import "time"

// A State is what a topology is doing.
type State string

// The states.
const (
	Starting    State = "starting"
	Active      State = "active"
	Inactive    State = "inactive"
	Rebalancing State = "rebalancing"
	Stopping    State = "stopping"
)

// Status is the answer of GET /api/status?window=SECONDS. Without a window, figures are for the whole run.
type Status struct {
	Name          string    `json:"name"`
	State         State     `json:"state"`
	Started       time.Time `json:"started"`
	UptimeSeconds float64   `json:"uptime_seconds"`
	// WindowSeconds is the time that the Figures really cover.
	WindowSeconds float64  `json:"window_seconds"`
	Guarantees    []string `json:"guarantees"`
	Host          Process  `json:"host"`

	Checkpoints    int64     `json:"checkpoints"`
	LastCheckpoint time.Time `json:"last_checkpoint,omitzero"`
	DeadLetters    int64     `json:"dead_letters"` // Made in this run.

	// Cluster is nil unless several hosts share the topology. All other figures are this host's, since its share last changed.
	Cluster *Cluster `json:"cluster,omitempty"`

	Bottleneck *Bottleneck `json:"bottleneck,omitempty"`
	// Components has producers before their consumers.
	Components []Component `json:"components"`
	Edges      []Edge      `json:"edges"`
}

// A Bottleneck is the component that limits the topology's rate now.
type Bottleneck struct {
	Component string `json:"component"`
	Reason    string `json:"reason"`
}

// A Component sums its tasks.
type Component struct {
	Name     string   `json:"name"`
	Role     string   `json:"role"`     // "spout" or "bolt".
	Kind     string   `json:"kind"`     // What it runs, such as "count" or "python".
	Language string   `json:"language"` // Such as "Go", "Python" or "awk".
	Streams  []Stream `json:"streams"`
	Figures
	Readings
	Metrics []Metric `json:"metrics,omitempty"`
	Tasks   []Task   `json:"tasks"`
}

// A Stream is one of a component's outputs.
type Stream struct {
	Name   string   `json:"name"`
	Fields []string `json:"fields"`
	// These are within the window. Only a spout's streams have the last two.
	Emitted int64 `json:"emitted"`
	Acked   int64 `json:"acked,omitempty"`
	Failed  int64 `json:"failed,omitempty"`
}

// A Task is one of the parallel copies of a component.
type Task struct {
	ID    int `json:"id"`
	Index int `json:"index"`
	// UptimeSeconds starts again at a rebalance. The Figures go on from those of the task that had the Index.
	UptimeSeconds float64 `json:"uptime_seconds"`
	Figures
	Readings
}

// Figures are what happened within a window.
type Figures struct {
	Executed    int64 `json:"executed"`
	Emitted     int64 `json:"emitted"`
	Transferred int64 `json:"transferred"`
	Acked       int64 `json:"acked"`
	Failed      int64 `json:"failed"`
	Restarts    int64 `json:"restarts"`
	// Capacity is the share of the time that a bolt was at work: of a component, its busiest task's.
	Capacity float64 `json:"capacity"`
	// ChildSeconds is the time that subprocesses spent on tuples.
	ChildSeconds float64 `json:"child_seconds"`

	CompleteLatency *Latency `json:"complete_latency_ms,omitempty"` // A spout's.
	ExecuteLatency  *Latency `json:"execute_latency_ms,omitempty"`
	ProcessLatency  *Latency `json:"process_latency_ms,omitempty"`
}

// A Latency is in milliseconds.
type Latency struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

// Readings are how things stand now.
type Readings struct {
	InRate  float64 `json:"in_rate"` // Tuples a second.
	OutRate float64 `json:"out_rate"`
	Queued  int64   `json:"queued"`
	// WatermarkLagSeconds is how far a bolt on event time is behind the clock.
	WatermarkLagSeconds *float64 `json:"watermark_lag_seconds,omitempty"`
	WaitingFor          string   `json:"waiting_for,omitempty"`
	// Child is nil for a component that runs in the host.
	Child *Process `json:"child,omitempty"`
}

// A Process is what one process uses, or several together.
type Process struct {
	PID         int     `json:"pid,omitempty"`
	CPU         float64 `json:"cpu"` // In cores.
	MemoryBytes int64   `json:"memory_bytes"`
}

// A Metric is one of a component's own.
type Metric struct {
	Name  string  `json:"name"`
	Kind  string  `json:"kind,omitempty"`
	Value float64 `json:"value"`
}

// An Edge is one input of a bolt.
type Edge struct {
	From     string   `json:"from"`
	Stream   string   `json:"stream"`
	To       string   `json:"to"`
	Grouping string   `json:"grouping"`
	Fields   []string `json:"fields,omitempty"`
	Cut      bool     `json:"cut,omitempty"` // It crosses hosts, through a topic.
	Rate     float64  `json:"rate"`          // Now, in tuples a second.
	// Tuples were sent within the window. The rest are what the bolt did with this input's in that time.
	Tuples   int64 `json:"tuples"`
	Executed int64 `json:"executed"`
	Acked    int64 `json:"acked"`
	Failed   int64 `json:"failed"`
}

// History is the answer of GET /api/history?component=NAME&window=SECONDS. Without a component, it is the topology's.
type History struct {
	StepSeconds float64 `json:"step_seconds"`
	Points      []Point `json:"points"` // Oldest first.
}

// A Point is one step of a History.
type Point struct {
	Time                time.Time `json:"time"`
	InRate              float64   `json:"in_rate"`
	OutRate             float64   `json:"out_rate"`
	FailRate            float64   `json:"fail_rate"`
	Capacity            float64   `json:"capacity"`
	Queued              int64     `json:"queued"`
	Latency             *Latency  `json:"latency_ms,omitempty"` // A bolt's process latency, or else complete latency.
	WatermarkLagSeconds *float64  `json:"watermark_lag_seconds,omitempty"`
	CPU                 float64   `json:"cpu"`
	MemoryBytes         int64     `json:"memory_bytes"`
}
