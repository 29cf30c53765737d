package stormapi

import (
	"time"

	"github.com/topohost/topohost/host/unstable/api"
)

// A streamValue is one figure of an output stream, or with a Component of an input.
type streamValue struct {
	Component string `json:"component_id,omitempty"`
	Stream    string `json:"stream_id"`
	Value     any    `json:"value"`
}

// topologyMetrics has the form that Storm documents and exporters read.
func (q *query) topologyMetrics() (any, error) {
	s := q.Status(time.Duration(q.window))
	byRole := map[string][]map[string]any{spout: {}, "bolt": {}}
	for i := range s.Components {
		c := &s.Components[i]
		byRole[c.Role] = append(byRole[c.Role], metricsOf(&s, c))
	}
	hint := q.window.pretty() // Storm's manual spells its name both ways.
	return map[string]any{"window": q.window, "windowHint": hint, "window-hint": hint, "spouts": byRole[spout], "bolts": byRole["bolt"]}, nil
}

func metricsOf(s *api.Status, c *api.Component) map[string]any {
	metrics := map[string]any{"id": c.Name, "emitted": []streamValue{}, "transferred": []streamValue{}}
	add := func(component, stream string, values map[string]any) {
		for name, value := range values {
			earlier, _ := metrics[name].([]streamValue)
			metrics[name] = append(earlier, streamValue{component, stream, value})
		}
	}
	for _, row := range outputRows(s, c) {
		if add("", row.Stream, map[string]any{"emitted": row.Emitted, "transferred": row.Transferred}); row.spoutOutput != nil {
			add("", row.Stream, map[string]any{"acked": row.Acked, "failed": row.Failed, "complete_ms_avg": row.CompleteLatency})
		}
	}
	for _, row := range inputRows(s, c) {
		add(row.Component, row.Stream, map[string]any{
			"executed": row.Executed, "acked": row.Acked, "failed": row.Failed,
			"executed_ms_avg": row.ExecuteLatency, "process_ms_avg": row.ProcessLatency,
		})
	}
	return metrics
}
