package engine

import (
	"math"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/meter"
)

// An Observation is all that can be measured of a run at one moment.
type Observation struct {
	At, LastCheckpoint       time.Time
	Checkpoints, DeadLetters int64
	Components               []Observed // Always in the same order.
}

// Observed is one component's part of an Observation.
type Observed struct {
	Node  Outline
	Tasks []ObservedTask
	// Readings has one for each of the Tasks, and then for those that a rebalance has removed.
	Readings        []meter.Reading
	Inputs, Streams []Flow
	Watermark       time.Time // Zero unless it has one.
	Metrics         []Metric
}

// An Outline is a copy of what an observer needs of a component's plan, which a rebalance changes.
type Outline struct {
	Name, Kind, Language string
	IsSpout, IsRead      bool
	Concurrency          int
	Inputs               []component.Input
	Outputs              []component.Stream
	Cut                  []int // The inputs that cross hosts.
}

func (n *node) cutInputs() (cut []int) {
	for i, edge := range n.Edges {
		if edge.Crossing != "" {
			cut = append(cut, i)
		}
	}
	return cut
}

// An ObservedTask is how a task stands.
type ObservedTask struct {
	ID         int
	Created    time.Time
	Queued     int64
	WaitingFor string
}

// Observe may be called at any time.
func (e *Engine) Observe() Observation {
	e.layout.RLock()
	defer e.layout.RUnlock()
	o := Observation{At: time.Now(), Checkpoints: e.checkpoints.Load(), DeadLetters: e.letters.Load()}
	if last := e.accounts.lastCheckpoint.Load(); last != nil {
		o.LastCheckpoint = *last
	}
	for _, n := range e.nodes {
		own, meters := e.accounts.open(n, 0)
		c := Observed{
			Node:     Outline{n.Name, n.Kind, n.Language, n.IsSpout, len(n.Readers) > 0, n.Concurrency, n.Inputs, n.Outputs, n.cutInputs()},
			Readings: make([]meter.Reading, len(meters)), Inputs: own.inputs.read(), Streams: own.streams.read(), Metrics: own.metrics.snapshot(),
		}
		for i, m := range meters {
			c.Readings[i] = m.Read()
		}
		for _, t := range n.tasks {
			cause := t.waitingCause()
			c.Tasks = append(c.Tasks, ObservedTask{t.taskID, t.created, t.inbox.queued(), cause})
		}
		if n.eventTime != nil {
			if at := n.eventTime.watermark.Load(); at != component.Never && at != math.MaxInt64 {
				c.Watermark = time.UnixMilli(at)
			}
		}
		o.Components = append(o.Components, c)
	}
	return o
}
