package engine

import (
	"slices"

	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/internal/topology"
)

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
	e.layout.RLock()
	defer e.layout.RUnlock()
	status := Status{Checkpoints: e.checkpoints.Load(), DeadLetters: e.letters.Load(), Replay: e.replayed.Load()}
	for _, n := range e.nodes {
		own, meters := e.accounts.open(n, 0)
		c := ComponentStatus{Name: n.Name, Kind: n.Kind, IsSpout: n.IsSpout, Metrics: own.metrics.snapshot()}
		for _, m := range meters {
			c.Received += m.Count(meter.Received)
			c.Emitted += m.Count(meter.Emitted)
			c.Rejected += m.Count(meter.Rejected)
			c.Restarts += m.Count(meter.Restarts)
		}
		for _, t := range n.tasks {
			c.Done += t.done.Load()
			c.Total += t.total.Load()
			if cause := t.waitingCause(); cause != "" {
				c.WaitingFor = cause
			}
		}
		status.Components = append(status.Components, c)
	}
	return status
}

// StatusBefore returns the status of a topology that has not run yet.
func StatusBefore(t *topology.Topology) (status Status) {
	for _, n := range t.Nodes {
		status.Components = append(status.Components, ComponentStatus{Name: n.Name, Kind: n.Kind, IsSpout: n.IsSpout})
	}
	return status
}

// After returns the totals of an earlier run of the same topology together with those of s.
func (s Status) After(earlier Status) Status {
	s.Checkpoints, s.DeadLetters, s.Components = s.Checkpoints+earlier.Checkpoints, s.DeadLetters+earlier.DeadLetters, slices.Clone(s.Components)
	for _, was := range earlier.Components {
		if at := slices.IndexFunc(s.Components, func(c ComponentStatus) bool { return c.Name == was.Name }); at >= 0 {
			c := &s.Components[at]
			c.Received, c.Emitted, c.Rejected, c.Restarts = c.Received+was.Received, c.Emitted+was.Emitted, c.Rejected+was.Rejected, c.Restarts+was.Restarts
		}
	}
	return s
}
