package monitor

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/internal/meter"
)

const maxLabelBytes = 200

// bucketBounds are among those for which a meter.Histogram is exact.
var bucketBounds = func() (bounds []time.Duration) {
	for power := time.Microsecond; power <= 10*time.Second; power *= 10 {
		bounds = append(bounds, power, power*5/2, 5*power)
	}
	return bounds
}()

// A family is the series that have one name. Each has the label "topology", and then the family's own.
type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func newFamily(kind prometheus.ValueType, name, help string, labels []string) family {
	return family{prometheus.NewDesc("topohost_"+name, help, append([]string{"topology"}, labels...), nil), kind}
}

func counter(name, help string, labels ...string) family {
	return newFamily(prometheus.CounterValue, name+"_total", help, labels)
}

func gauge(name, help string, labels ...string) family {
	return newFamily(prometheus.GaugeValue, name, help, labels)
}

func histogram(name, help string, labels ...string) family {
	return newFamily(prometheus.UntypedValue, name, help, labels)
}

// An exposition is one answer to Prometheus.
type exposition struct {
	topology string
	series   chan<- prometheus.Metric
}

func (e exposition) add(f family, value float64, labels ...string) {
	e.series <- prometheus.MustNewConstMetric(f.desc, f.kind, value, e.labels(labels)...)
}

func (e exposition) addHistogram(f family, h *meter.Histogram, labels ...string) {
	buckets := make(map[float64]uint64, len(bucketBounds))
	for _, bound := range bucketBounds {
		buckets[float64(bound)/float64(time.Second)] = uint64(h.AtMost(bound))
	}
	e.series <- prometheus.MustNewConstHistogram(f.desc, uint64(h.Count), h.Seconds, buckets, e.labels(labels)...)
}

func (e exposition) labels(own []string) []string {
	values := append(make([]string, 0, 1+len(own)), label(e.topology))
	for _, text := range own {
		values = append(values, label(text))
	}
	return values
}

// label returns users' text as valid UTF-8 of a bounded size. Texts that differ stay different, since equal series would fail the whole answer.
func label(text string) string {
	if len(text) <= maxLabelBytes && utf8.ValidString(text) {
		return text
	}
	mark := fmt.Sprintf("…%016x", xxh3.HashString(text))
	return strings.ToValidUTF8(text[:min(len(text), maxLabelBytes-len(mark))], "") + mark
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
