package engine

import "sync/atomic"

// counters are written by a task and read by anyone.
type counters struct {
	received, emitted, rejected, restarts atomic.Int64
	done, total                           atomic.Int64
	waitingFor                            atomic.Value // A string.
}

// Status is how a run stands.
type Status struct {
	Components  []ComponentStatus
	Checkpoints int64
	DeadLetters int64 // Those that are committed.
	// Replay is how a replay of dead letters stands, once it has ended.
	Replay *ReplayStatus
}

// ComponentStatus sums a component's tasks.
type ComponentStatus struct {
	Name, Kind string
	IsSpout    bool

	Received, Emitted, Rejected, Restarts int64
	// Done out of Total is how much of its known input a spout has read. Total is 0 if it cannot tell.
	Done, Total int64
	WaitingFor  string
	Metrics     []Metric
}

// Status may be called at any time.
func (e *Engine) Status() Status {
	status := Status{Checkpoints: e.checkpoints.Load(), DeadLetters: e.letters.Load(), Replay: e.replayed.Load()}
	for _, n := range e.nodes {
		c := ComponentStatus{Name: n.Name, Kind: n.Kind, IsSpout: n.IsSpout, Metrics: n.metrics.snapshot()}
		for _, t := range n.tasks {
			c.Received += t.received.Load()
			c.Emitted += t.emitted.Load()
			c.Rejected += t.rejected.Load()
			c.Restarts += t.restarts.Load()
			c.Done += t.done.Load()
			c.Total += t.total.Load()
			if cause, _ := t.waitingFor.Load().(string); cause != "" {
				c.WaitingFor = cause
			}
		}
		status.Components = append(status.Components, c)
	}
	return status
}
