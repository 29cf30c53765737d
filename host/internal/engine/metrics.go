package engine

import (
	"slices"
	"sync"
)

// maxMetrics keeps a component that makes up names from using memory without end.
const maxMetrics = 100

// A Metric sums up the values that a component has reported under one name.
type Metric struct {
	Name string
	// Kind is "counter", whose value is Sum, "gauge", whose value is Last, or empty if the component does not say.
	Kind      string
	Count     int64
	Sum, Last float64
}

type metrics struct {
	mu  sync.Mutex
	all []Metric
}

func (t *task) Measure(name string, value float64) { t.account.metrics.add(name, "", value) }
func (t *task) Count(name string, amount float64)  { t.account.metrics.add(name, "counter", amount) }
func (t *task) Gauge(name string, value float64)   { t.account.metrics.add(name, "gauge", value) }

func (m *metrics) add(name, kind string, value float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.all, func(metric Metric) bool { return metric.Name == name })
	if i < 0 && len(m.all) == maxMetrics {
		return
	} else if i < 0 {
		i, m.all = len(m.all), append(m.all, Metric{})
	}
	m.all[i] = Metric{name, kind, m.all[i].Count + 1, m.all[i].Sum + value, value}
}

func (m *metrics) snapshot() []Metric {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.all)
}
