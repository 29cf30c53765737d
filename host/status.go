package host

import "github.com/topohost/topohost/host/internal/engine"

// Status is how a run stands. Its counts are of this run alone.
type Status struct {
	Components  []ComponentStatus
	Checkpoints int64
	DeadLetters int64 // Those that are committed.
	// Replay is set once a run with RunOptions.Replay has ended.
	Replay *ReplayStatus
}

// ComponentStatus sums a component's tasks.
type ComponentStatus struct {
	Name, Kind string
	IsSpout    bool

	Received, Emitted, Rejected, Restarts int64
	// Done out of Total is how much of its known input a spout has read. Total is 0 if it cannot tell.
	Done, Total int64
	WaitingFor  string // What holds it up outside, if anything.
	Metrics     []Metric
}

// A Metric sums up the values that a component has reported under one name.
type Metric struct {
	Name string
	// Kind is "counter", whose value is Sum, "gauge", whose value is Last, or empty if the component does not say.
	Kind      string
	Count     int64
	Sum, Last float64
}

// A ReplayStatus is what became of the dead letters that a run was to replay.
type ReplayStatus struct {
	Replayed int64
	Left     []string // A sentence for each reason why some could not be.
}

// Status may be called at any time, from any goroutine.
func (r *Run) Status() Status {
	if r.sharer != nil {
		return statusOf(r.sharer.status())
	}
	return statusOf(r.engine.Status())
}

// statusOf keeps the engine's types out of the promised API.
func statusOf(s engine.Status) Status {
	status := Status{Checkpoints: s.Checkpoints, DeadLetters: s.DeadLetters}
	for _, c := range s.Components {
		var metrics []Metric
		for _, m := range c.Metrics {
			metrics = append(metrics, Metric(m))
		}
		status.Components = append(status.Components, ComponentStatus{
			Name: c.Name, Kind: c.Kind, IsSpout: c.IsSpout, Received: c.Received, Emitted: c.Emitted, Rejected: c.Rejected, Restarts: c.Restarts,
			Done: c.Done, Total: c.Total, WaitingFor: c.WaitingFor, Metrics: metrics,
		})
	}
	if s.Replay != nil {
		status.Replay = &ReplayStatus{Replayed: s.Replay.Replayed}
		for _, left := range s.Replay.Left {
			status.Replay.Left = append(status.Replay.Left, left.String())
		}
	}
	return status
}
