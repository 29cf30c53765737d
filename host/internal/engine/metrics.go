package engine

import (
	"slices"
	"strings"
	"sync"

	"github.com/topohost/topohost/host/internal/secret"
)

// These keep a component that makes up names from using memory without end.
const maxMetrics, maxMetricNameBytes = 100, 1024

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
	isNamed := func(metric Metric) bool { return metric.Name == name }
	i := slices.IndexFunc(m.all, isNamed)
	if i < 0 && len(m.all) < maxMetrics { // Only a new name is searched for secrets, which takes time.
		name = secret.Hide(name)
		i = slices.IndexFunc(m.all, isNamed)
	}
	if i < 0 && (len(m.all) == maxMetrics || len(name) > maxMetricNameBytes) {
		return
	} else if i < 0 {
		i, m.all = len(m.all), append(m.all, Metric{Name: strings.Clone(name)})
	}
	m.all[i] = Metric{m.all[i].Name, kind, m.all[i].Count + 1, m.all[i].Sum + value, value}
}

func (m *metrics) snapshot() []Metric {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.all)
}
