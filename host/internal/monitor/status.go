package monitor

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/unstable/api"
)

// Status returns how the run stands, with figures over a window. 0 is the whole run.
func (m *Monitor) Status(window time.Duration) api.Status { return m.Statuses(window)[0] }

// Statuses is Status for several windows that end at the same moment.
func (m *Monitor) Statuses(windows ...time.Duration) (statuses []api.Status) {
	now, starts := m.look(append([]time.Duration{rateWindow}, windows...)...)
	for _, start := range starts[1:] {
		statuses = append(statuses, m.status(view{window: span{start, now}, lately: span{starts[0], now}}))
	}
	return statuses
}

// A view is a window, and the last few seconds. They end together.
type view struct{ window, lately span }

func (m *Monitor) status(v view) api.Status {
	now := v.window.end
	s := api.Status{
		Name: m.name, State: m.engine.Phase(), Started: m.first.At, Guarantees: m.guarantees,
		UptimeSeconds: round(span{m.first, now}.seconds()), WindowSeconds: round(v.window.seconds()),
		Host: *now.used.host.shown(os.Getpid()), Bottleneck: bottleneck(v.lately), Edges: []api.Edge{},
		Checkpoints: now.Checkpoints, LastCheckpoint: now.LastCheckpoint, DeadLetters: now.DeadLetters,
	}
	if m.Cluster != nil {
		s.Cluster = m.Cluster()
	}
	for c, observed := range now.Components {
		s.Components = append(s.Components, v.component(c))
		for i, input := range observed.Node.Inputs {
			flow := v.window.input(c, i)
			s.Edges = append(s.Edges, api.Edge{
				From: input.From, Stream: input.Name, To: observed.Node.Name, Grouping: input.Grouping.Name, Fields: input.Grouping.Fields,
				Cut:    slices.Contains(observed.Node.Cut, i),
				Tuples: flow.Tuples, Executed: flow.Executed, Acked: flow.Acked, Failed: flow.Failed, Rate: v.lately.rate(v.lately.input(c, i).Tuples),
			})
		}
	}
	return s
}

func (v view) component(c int) api.Component {
	now := v.window.end
	observed, node := &now.Components[c], now.Components[c].Node
	var all sum
	all.addComponent(v.window, c)
	shown := api.Component{
		Name: node.Name, Role: role(observed), Kind: node.Kind, Language: cmp.Or(node.Language, "Go"),
		Streams: []api.Stream{}, Figures: all.figures(node.IsSpout),
	}
	for i, stream := range node.Outputs {
		flow := v.window.stream(c, i)
		shown.Streams = append(shown.Streams, api.Stream{Name: stream.Name, Fields: stream.Fields, Emitted: flow.Tuples, Acked: flow.Acked, Failed: flow.Failed})
	}
	for _, metric := range observed.Metrics {
		shown.Metrics = append(shown.Metrics, api.Metric{Name: metric.Name, Kind: metric.Kind, Value: finite(value(metric))})
	}
	var lately meter.Counts
	for index := range observed.Readings {
		earlier, later := v.lately.readings(c, index)
		lately.AddBetween(&earlier.Counts, &later.Counts)
	}
	shown.Readings = v.readings(c, &lately, now.used.component(c), nil)
	for index := range observed.Tasks {
		task := v.task(c, index)
		shown.Tasks = append(shown.Tasks, task)
		shown.Queued, shown.WaitingFor = shown.Queued+task.Queued, cmp.Or(shown.WaitingFor, task.WaitingFor)
	}
	return shown
}

func (v view) task(c, index int) api.Task {
	now := v.window.end
	observed, lately := &now.Components[c], v.lately.counts(c, index)
	var own sum
	own.addTask(v.window, c, index)
	task := api.Task{
		ID: observed.Tasks[index].ID, Index: index, UptimeSeconds: round(now.At.Sub(observed.Tasks[index].Created).Seconds()),
		Figures:  own.figures(observed.Node.IsSpout),
		Readings: v.readings(c, &lately, now.used.task(c, index), observed.Readings[index].PIDs),
	}
	task.Queued, task.WaitingFor = observed.Tasks[index].Queued, observed.Tasks[index].WaitingFor
	return task
}

func (v view) readings(c int, lately *meter.Counts, child process, pids []int) api.Readings {
	now := v.window.end
	r := api.Readings{
		InRate: v.lately.rate(lately[meter.Executed]), OutRate: v.lately.rate(lately[meter.Emitted]), WatermarkLagSeconds: now.watermarkLag(c),
	}
	if now.Components[c].Node.Language != "" {
		r.Child = child.shown(cmp.Or(pids...))
	}
	return r
}

// watermarkLag does not subtract times, because a Duration holds less than three centuries.
func (s *sample) watermarkLag(c int) *float64 {
	watermark := s.Components[c].Watermark
	if watermark.IsZero() {
		return nil
	}
	return new((float64(s.At.UnixMilli()) - float64(watermark.UnixMilli())) / 1000)
}

func role(c *engine.Observed) string {
	if c.Node.IsSpout {
		return "spout"
	}
	return "bolt"
}

func value(m engine.Metric) float64 {
	if m.Kind == "counter" {
		return m.Sum
	}
	return m.Last
}
