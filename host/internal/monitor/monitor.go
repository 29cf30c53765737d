// Package monitor turns the totals of a run into figures over windows, rates and charts.
//
// It looks at the engine once a second, and keeps ever fewer of those samples as they
// grow old. A window's figures are the difference between the present and the sample
// nearest to its start. docs/monitoring.md says what each figure means.
package monitor

import (
	"fmt"
	"sync"
	"time"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/unstable/api"
)

const (
	samplePeriod = time.Second
	// rateWindow is what counts as now, for rates and the bottleneck.
	rateWindow = 5 * time.Second
)

// An Engine is what a Monitor looks at.
type Engine interface {
	Observe() engine.Observation
	Phase() api.State
}

// A Monitor keeps the history of one run. It is safe for concurrent use.
type Monitor struct {
	// Cluster returns the hosts that share the topology. It is nil outside a cluster, and is set before the Monitor is used.
	Cluster func() *api.Cluster

	name       string
	guarantees []string
	engine     Engine
	first      *sample

	mu        sync.Mutex
	processes processes
	shelves   []shelf
	charts    []chart
}

// A sample is an observation, and what the processes had used when they were last looked at.
type sample struct {
	engine.Observation
	used *used
}

// New starts the history of a topology that has not done anything yet.
func New(name string, guarantees []string, e Engine) *Monitor {
	m := &Monitor{name: name, guarantees: append([]string{}, guarantees...), engine: e}
	m.first = &sample{e.Observe(), &used{}}
	m.first.used.at, m.processes.last = m.first.At, m.first.used
	m.shelves, m.charts = newShelves(m.first), newCharts(m.first)
	return m
}

// Start keeps the history up until stop is called.
func (m *Monitor) Start() (stop func()) {
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(samplePeriod); ; {
			select {
			case <-ticks:
				m.record()
			case <-stopping:
				return
			}
		}
	})
	return func() {
		close(stopping)
		running.Wait()
	}
}

func (m *Monitor) record() {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.sample(unaskedShare)
	for i := range m.shelves {
		m.shelves[i].offer(now)
	}
	for i := range m.charts {
		m.charts[i].offer(now)
	}
}

// sample looks at the processes too, unless that would take more than the given share of the time.
func (m *Monitor) sample(share float64) *sample {
	o := m.engine.Observe()
	return &sample{o, m.processes.look(&o, share)}
}

// look returns the present, and the samples from which each window is measured. A window of 0 is the whole run.
func (m *Monitor) look(windows ...time.Duration) (now *sample, starts []*sample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now = m.sample(askedShare)
	for _, window := range windows {
		start := m.first
		for i := 0; i < len(m.shelves) && window > 0; i++ {
			start = m.shelves[i].nearer(start, now.At.Add(-window))
		}
		starts = append(starts, start)
	}
	return now, starts
}

// ID returns the topology's id, which is made like Storm's.
func (m *Monitor) ID() string { return fmt.Sprintf("%s-1-%d", m.name, m.first.At.Unix()) }

// Names reports whether id is the topology's, or its name.
func (m *Monitor) Names(id string) bool { return id == m.ID() || id == m.name }
