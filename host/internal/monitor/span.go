package monitor

import (
	"math"
	"time"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/unstable/api"
)

// A span is the time between two samples.
type span struct{ start, end *sample }

func (s span) seconds() float64 { return s.end.At.Sub(s.start.At).Seconds() }

// rate returns an amount for each second of the span.
func (s span) rate(amount int64) float64 { return round(per(float64(amount), s.seconds())) }

// readings returns those of a task at both ends.
func (s span) readings(component, index int) (earlier, later *meter.Reading) {
	if before := s.start.Components[component].Readings; index < len(before) {
		earlier = &before[index]
	} else {
		earlier = &meter.Reading{}
	}
	return earlier, &s.end.Components[component].Readings[index]
}

// counts returns what a task has counted within the span.
func (s span) counts(component, index int) (counts meter.Counts) {
	earlier, later := s.readings(component, index)
	counts.AddBetween(&earlier.Counts, &later.Counts)
	return counts
}

// share returns how much of the span a task spent in one phase.
func (s span) share(component, index int, phase meter.Counter) float64 {
	counts := s.counts(component, index)
	return min(per(counts.Seconds(phase), s.seconds()), 1)
}

// capacity returns the share of the span for which a task was at work. The engine sees that
// only while the task has no room for more, and a subprocess's time is known only once it has answered.
func (s span) capacity(component, index int) float64 {
	earlier, later := s.readings(component, index)
	calls := (later.Execute.Seconds - earlier.Execute.Seconds) / float64(max(s.end.Components[component].Node.Concurrency, 1))
	return max(s.share(component, index, meter.Working), min(per(calls, s.seconds()), 1))
}

// input returns what passed one of a component's inputs.
func (s span) input(component, index int) engine.Flow {
	return between(s.start.Components[component].Inputs[index], s.end.Components[component].Inputs[index])
}

// stream returns what passed one of a component's outputs.
func (s span) stream(component, index int) engine.Flow {
	return between(s.start.Components[component].Streams[index], s.end.Components[component].Streams[index])
}

// between allows for a dead letter being taken off an input's acks just before its batch is added.
func between(earlier, later engine.Flow) engine.Flow {
	return engine.Flow{
		Tuples: later.Tuples - earlier.Tuples, Executed: later.Executed - earlier.Executed,
		Acked: max(later.Acked-earlier.Acked, 0), Failed: later.Failed - earlier.Failed,
	}
}

// A sum is what some tasks did within a span.
type sum struct {
	meter.Counts
	execute, finish meter.Histogram
	capacity        float64 // The highest of the bolts'.
}

func (t *sum) addTask(s span, component, index int) {
	earlier, later := s.readings(component, index)
	t.AddBetween(&earlier.Counts, &later.Counts)
	t.execute.AddBetween(earlier.Execute, later.Execute)
	t.finish.AddBetween(earlier.Finish, later.Finish)
	if !s.end.Components[component].Node.IsSpout {
		t.capacity = max(t.capacity, s.capacity(component, index))
	}
}

func (t *sum) addComponent(s span, component int) {
	for index := range s.end.Components[component].Readings {
		t.addTask(s, component, index)
	}
}

func (t *sum) figures(isSpout bool) api.Figures {
	f := api.Figures{
		Executed: t.Counts[meter.Executed], Emitted: t.Counts[meter.Emitted], Transferred: t.Counts[meter.Transferred],
		Acked: t.Counts[meter.Acked], Failed: t.Counts[meter.Failed], Restarts: t.Counts[meter.Restarts],
		Capacity: round(t.capacity), ChildSeconds: round(t.Seconds(meter.InChild)),
	}
	if isSpout {
		f.CompleteLatency = latency(&t.finish)
	} else {
		f.ExecuteLatency, f.ProcessLatency = latency(&t.execute), latency(&t.finish)
	}
	return f
}

// latency returns nil if there were no tuples.
func latency(h *meter.Histogram) *api.Latency {
	if h.Count == 0 {
		return nil
	}
	at := func(share float64) float64 { return round(float64(h.Quantile(share)) / float64(time.Millisecond)) }
	return &api.Latency{Mean: round(1000 * h.Seconds / float64(h.Count)), P50: at(0.5), P90: at(0.9), P99: at(0.99), Max: at(1)}
}

func per(amount, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return amount / whole
}

// round drops the digits that are only noise.
func round(x float64) float64 { return math.Round(x*1e6) / 1e6 }

// finite returns the nearest number that JSON has.
func finite(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return min(max(x, -math.MaxFloat64), math.MaxFloat64)
}
