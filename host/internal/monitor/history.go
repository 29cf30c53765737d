package monitor

import (
	"net/http"
	"slices"
	"time"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/unstable/api"
)

const chartPoints = 300

// A chart keeps the last points of each component, a step apart, and after them those of the topology.
type chart struct {
	pace
	last   *sample
	series [][]api.Point
}

func newCharts(first *sample) (charts []chart) {
	for _, step := range []time.Duration{time.Second, 4 * time.Second, 40 * time.Second, 5 * time.Minute, time.Hour, 24 * time.Hour} {
		charts = append(charts, chart{newPace(first, step), first, make([][]api.Point, len(first.Components)+1)})
	}
	return charts
}

func (ch *chart) offer(now *sample) {
	if !ch.due(now) {
		return
	}
	s, topology := span{ch.last, now}, len(now.Components)
	var spouts sum
	whole := api.Point{Time: now.At}
	for c := range now.Components {
		point := s.point(c)
		ch.series[c] = appendUpTo(chartPoints, ch.series[c], point)
		whole.FailRate, whole.Queued, whole.Capacity = whole.FailRate+point.FailRate, whole.Queued+point.Queued, max(whole.Capacity, point.Capacity)
		if lag := point.WatermarkLagSeconds; lag != nil && (whole.WatermarkLagSeconds == nil || *lag > *whole.WatermarkLagSeconds) {
			whole.WatermarkLagSeconds = lag
		}
		if now.Components[c].Node.IsSpout {
			spouts.addComponent(s, c)
		} else if !now.Components[c].Node.IsRead {
			whole.OutRate += point.InRate
		}
	}
	whole.InRate, whole.Latency = s.rate(spouts.Counts[meter.Emitted]), latency(&spouts.finish)
	whole.CPU, whole.MemoryBytes = s.usage((*used).all)
	ch.series[topology], ch.last = appendUpTo(chartPoints, ch.series[topology], whole), now
}

func (s span) point(c int) api.Point {
	var all sum
	all.addComponent(s, c)
	point := api.Point{
		Time: s.end.At, InRate: s.rate(all.Counts[meter.Executed]), OutRate: s.rate(all.Counts[meter.Emitted]), FailRate: s.rate(all.Counts[meter.Failed]),
		Capacity: round(all.capacity), Latency: latency(&all.finish), WatermarkLagSeconds: s.end.watermarkLag(c),
	}
	for _, task := range s.end.Components[c].Tasks {
		point.Queued += task.Queued
	}
	point.CPU, point.MemoryBytes = s.usage(func(u *used) process { return u.component(c) })
	return point
}

// usage returns the cores that some processes used during the span, and their memory at its end.
func (s span) usage(of func(*used) process) (cores float64, memoryBytes int64) {
	earlier, later := s.start.used, s.end.used
	last := of(later)
	if earlier == later || earlier.tasks == nil { // There are not two looks to go by.
		return round(last.cores), last.MemoryBytes
	}
	return round(per((last.CPU - of(earlier).CPU).Seconds(), later.at.Sub(earlier.at).Seconds())), last.MemoryBytes
}

// History returns the finest chart that covers a window, or with 0 the whole run. An empty name stands for the topology.
func (m *Monitor) History(component string, window time.Duration) (api.History, error) {
	series := len(m.first.Components)
	if component != "" {
		if series = slices.IndexFunc(m.first.Components, func(c engine.Observed) bool { return c.Node.Name == component }); series < 0 {
			return api.History{}, api.Errorf(http.StatusNotFound, "there is no component %q", component)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.charts[0].last.At
	if age := now.Sub(m.first.At); window == 0 || window > age {
		window = age
	}
	ch := &m.charts[0]
	for i := 1; i < len(m.charts) && window > chartPoints*ch.step; i++ {
		ch = &m.charts[i]
	}
	points := ch.series[series]
	for len(points) > 0 && now.Sub(points[0].Time) > window-samplePeriod/2 {
		points = points[1:]
	}
	return api.History{StepSeconds: ch.step.Seconds(), Points: append([]api.Point{}, points...)}, nil
}
