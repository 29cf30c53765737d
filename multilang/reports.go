package multilang

import (
	"log/slog"
	"sync/atomic"

	"github.com/topohost/topohost/host/component"
)

// A reporter takes a child's logs and metrics. They can come at any time, so the goroutine that reads them passes them on.
type reporter struct {
	log   atomic.Pointer[slog.Logger]
	meter atomic.Pointer[component.Meter] // Nil until the child has a task.
}

type report struct {
	Level    int      `msgpack:"level"`
	Text     string   `msgpack:"msg"`
	Counters []metric `msgpack:"counters"`
	Gauges   []metric `msgpack:"gauges"`
}

type metric struct {
	Name  string  `msgpack:"name"`
	Value float64 `msgpack:"value"`
}

func (m message) isReport() bool { return m.command == "log" || m.command == "metrics" }

func (r *reporter) report(m message) error {
	const info, warn = 2, 3 // The levels are Storm's.
	defer m.frame.release()
	news := report{Level: info}
	if err := m.decode(&news); err != nil {
		return err
	}
	switch log := r.log.Load(); {
	case m.command == "metrics":
		r.measure(news)
	case news.Level < info: // The child has been asked for it, and the host's own level would hide it.
		log.Info("debug: " + news.Text)
	case news.Level == info:
		log.Info(news.Text)
	case news.Level == warn:
		log.Warn(news.Text)
	default:
		log.Error(news.Text)
	}
	return nil
}

func (r *reporter) measure(news report) {
	meter := r.meter.Load()
	if meter == nil {
		return
	}
	for _, m := range news.Counters {
		(*meter).Count(m.Name, m.Value)
	}
	for _, m := range news.Gauges {
		(*meter).Gauge(m.Name, m.Value)
	}
}
