// Package meter counts and times what one task does.
//
// A Meter only ever adds up, so what happened in any span of time is the difference
// of two Readings. It is told of whole batches, and any goroutine may use it.
package meter

import (
	"slices"
	"sync"
	"time"
)

// A Counter names one of a task's totals.
type Counter int

// Tuples, but for the last two.
const (
	Received Counter = iota
	Executed
	Emitted
	Transferred
	Acked
	Failed
	Rejected // Made dead letters.
	Restarts
	StoredBytes // Handed to checkpoints.

	// The rest are nanoseconds. A task is always in one of the first four, its phases.

	Idle    // It waits for input, or for a subprocess that has room for more.
	Working // It computes, or waits for a subprocess that has no room.
	Blocked // It waits for its receivers.
	Stalled // It waits for a checkpoint to be stored.
	InChild // Its subprocess has work.

	counters
)

// Counts has a value for each Counter.
type Counts [counters]int64

// AddBetween adds what has been counted between two readings.
func (c *Counts) AddBetween(earlier, later *Counts) {
	for i := range c {
		c[i] += later[i] - earlier[i]
	}
}

// Seconds returns one of the times.
func (c *Counts) Seconds(of Counter) float64 { return time.Duration(c[of]).Seconds() }

// A Reading is a Meter at one moment. It does not change.
type Reading struct {
	Counts
	// Execute is the work on each tuple. Finish is the time until it was acked: from a spout's emit, or a bolt's receipt.
	Execute, Finish Packed
	// PIDs are those of the task's subprocesses, and EndedCPU what earlier ones have used.
	PIDs     []int
	EndedCPU time.Duration
}

// A Meter is ready to use. Tasks count through a Shift.
type Meter struct {
	mu              sync.Mutex
	reading         Reading
	execute, finish Histogram
	phase           Counter
	since           time.Time
	shifts, onDuty  int
}

// Count returns one counter. That of a phase leaves out the present spell.
func (m *Meter) Count(counter Counter) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.reading.Counts[counter]
}

func (m *Meter) bringUpToDate() {
	now := time.Now()
	if m.phase >= Idle {
		m.reading.Counts[m.phase] += int64(now.Sub(m.since))
	}
	m.since = now
}

// RecordExecute notes that the work on some tuples took the given time in all.
func (m *Meter) RecordExecute(tuples int, all time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.execute.Share(tuples, all)
}

// RecordFinish notes that some tuples were each under way for the given time.
func (m *Meter) RecordFinish(tuples int, each time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.finish.Record(tuples, each)
}

// Oversee counts a process as the task's, until ended is called with the CPU time that it used.
func (m *Meter) Oversee(pid int) (ended func(cpu time.Duration)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reading.PIDs = append(slices.Clone(m.reading.PIDs), pid)
	return func(cpu time.Duration) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.reading.PIDs = slices.DeleteFunc(slices.Clone(m.reading.PIDs), func(other int) bool { return other == pid })
		m.reading.EndedCPU += cpu
	}
}

// Read returns the totals so far. Readings share the histograms that have not changed between them.
func (m *Meter) Read() Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bringUpToDate(); m.execute.Count != m.reading.Execute.Count {
		m.reading.Execute = m.execute.Pack()
	}
	if m.finish.Count != m.reading.Finish.Count {
		m.reading.Finish = m.finish.Pack()
	}
	return m.reading
}
