package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	model "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

type scraped map[string]*model.MetricFamily

// scrape reads /metrics with Prometheus's parser, and lets its linter look.
func (s *served) scrape() scraped {
	s.Helper()
	body := s.get("/metrics", nil)
	families, err := new(expfmt.TextParser).TextToMetricFamilies(strings.NewReader(body))
	must(s.T, err)
	problems, err := promlint.New(strings.NewReader(body)).Lint()
	if must(s.T, err); len(problems) > 0 {
		s.Errorf("the linter says: %v", problems)
	}
	return families
}

func (s scraped) series(family, label, value string) (found []*model.Metric) {
	for _, m := range s[family].GetMetric() {
		if slices.ContainsFunc(m.Label, func(l *model.LabelPair) bool { return l.GetName() == label && l.GetValue() == value }) {
			found = append(found, m)
		}
	}
	return found
}

func (s scraped) sum(family, label, value string) (total float64) {
	for _, m := range s.series(family, label, value) {
		total += m.GetCounter().GetValue() + m.GetGauge().GetValue()
	}
	return total
}

// checkPrometheus is part of TestFiguresOfAKnownJob.
func checkPrometheus(t *testing.T, s *served) {
	all := s.scrape()
	for series, want := range map[[3]string]float64{
		{"executed_tuples_total", "component", "nap"}:        42,
		{"emitted_tuples_total", "component", "nap"}:         81,
		{"transferred_tuples_total", "component", "nap"}:     321,
		{"acked_tuples_total", "component", awkwardName}:     81,
		{"failed_tuples_total", "topology", "known figures"}: 2,
		{"dead_letters_total", "component", "nap"}:           2,
		{"executed_tuples_total", "task", "2"}:               80,
		{"edge_tuples_total", "to", "everyone"}:              240,
		{"tasks", "component", "everyone"}:                   3,
		{"component_info", "language", "Python"}:             1,
		{"state", "state", "active"}:                         1,
		{"custom_total", "name", `naps "taken"\`}:            40,
		{"custom_total", "component", "nap"}:                 120,
		{"custom_value", "name", "depth"}:                    3,
	} {
		same(t, strings.Join(series[:], " "), all.sum("topohost_"+series[0], series[1], series[2]), want)
	}
	execute := all.series("topohost_execute_latency_seconds", "component", "nap")[0].GetHistogram()
	same(t, "the calls that were timed", execute.GetSampleCount(), 42)
	atLeast(t, "their time", execute.GetSampleSum(), 0.395)
	for _, bucket := range execute.GetBucket() {
		if bound, n := bucket.GetUpperBound(), bucket.GetCumulativeCount(); bound <= 0.005 && n > 2 || bound < 0.2 && n > 41 || bound >= 50 && n != 42 {
			t.Errorf("%d calls took at most %v s", n, bound)
		}
	}
}
