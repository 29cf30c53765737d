package monitor

import (
	"math"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/unstable/api"
)

// A steady engine is a chain of components, whose tasks each count the same amounts in every second.
type steady struct {
	elapsed   time.Duration
	perSecond [][]meter.Counts
}

var chain = []string{"in", "first", "second"}

func (*steady) Phase() api.State { return api.Active }

func (s *steady) Observe() engine.Observation {
	o := engine.Observation{At: time.Unix(0, 0).Add(s.elapsed)}
	for c, tasks := range s.perSecond {
		observed := engine.Observed{Node: engine.Outline{Name: chain[c], IsSpout: c == 0}, Tasks: make([]engine.ObservedTask, len(tasks))}
		if c > 0 {
			observed.Node.Inputs, observed.Inputs = []component.Input{{From: chain[c-1]}}, make([]engine.Flow, 1)
		}
		for _, counts := range tasks {
			for i := range counts {
				counts[i] *= int64(s.elapsed / time.Second)
			}
			observed.Readings = append(observed.Readings, meter.Reading{Counts: counts})
		}
		o.Components = append(o.Components, observed)
	}
	return o
}

func (s *steady) run(m *Monitor, length, step time.Duration) {
	for end := s.elapsed + length; s.elapsed < end; m.record() {
		s.elapsed += step
	}
}

func TestAfterAYearWindowsAreRightAndLittleIsKept(t *testing.T) {
	const day = 24 * time.Hour
	e := &steady{perSecond: [][]meter.Counts{{{meter.Emitted: 7}}}}
	m := New("year", nil, e)
	e.run(m, 364*day, 4*time.Hour)
	e.run(m, 25*time.Hour, time.Minute)
	e.run(m, 1234*time.Second, time.Second)

	for window, slack := range map[time.Duration]float64{time.Minute: 3, 10 * time.Minute: 15, 3 * time.Hour: 330, day: 1830} {
		s := m.Status(window)
		if c := s.Components[0]; math.Abs(s.WindowSeconds-window.Seconds()) > slack || float64(c.Emitted) != 7*s.WindowSeconds || c.OutRate != 7 {
			t.Errorf("%s covers %v s, with %d emits and %v a second", window, s.WindowSeconds, c.Emitted, c.OutRate)
		}
	}
	if got, want := m.Status(0).Components[0].Emitted, int64(7*e.elapsed.Seconds()); got != want {
		t.Errorf("%d emits in all, want %d", got, want)
	}
	for window, points := range map[time.Duration]int{time.Minute: 60, 10 * time.Minute: 150, day: 288, 0: chartPoints} {
		if history, err := m.History("in", window); err != nil || len(history.Points) != points || history.Points[0].OutRate != 7 {
			t.Errorf("the chart of %s has %d points, want %d: %v", window, len(history.Points), points, err)
		}
	}
	samples := 0
	for _, s := range m.shelves {
		samples += len(s.samples)
	}
	if samples > 100 {
		t.Errorf("%d samples are kept", samples)
	}
}

func TestBottleneck(t *testing.T) {
	task := func(working, blocked int64) meter.Counts { // In percent.
		return meter.Counts{meter.Working: working * 1e7, meter.Blocked: blocked * 1e7}
	}
	for want, tasks := range map[string][][]meter.Counts{
		"none": {{task(5, 0)}, {task(60, 0)}, {task(10, 0)}},
		`first: it is at work 99% of the time, and "in" waits for room 90%`: {{task(10, 90)}, {task(99, 0)}, {task(10, 0)}},
		"second: its 2 tasks are at work up to 60%":                         {{task(10, 90)}, {task(65, 35)}, {task(60, 0), task(55, 0)}},
		"first: its load is uneven: task 1 is at work 95%":                  {{task(10, 0)}, {task(5, 0), task(95, 0)}, {task(10, 0)}},
		"in: it is at work 95% of the time, and the bolts keep up":          {{task(95, 0)}, {task(30, 0)}, {task(10, 0)}},
		"second: it writes the most, and the spouts wait 80%":               {{{meter.Stalled: 8e8}}, {{meter.StoredBytes: 1}}, {{meter.StoredBytes: 9}}},
	} {
		e := &steady{perSecond: tasks}
		m, got := New("chain", nil, e), "none"
		e.run(m, 10*time.Second, time.Second)
		if found := m.Status(0).Bottleneck; found != nil {
			got = found.Component + ": " + found.Reason
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestLabelsAreShortValidAndDistinct(t *testing.T) {
	long, seen := strings.Repeat("é", maxLabelBytes), map[string]bool{}
	for _, text := range []string{"", "a", "a\xff", "a\xfe", long, long + "1", "x" + long} {
		got := label(text)
		if len(got) > maxLabelBytes || !utf8.ValidString(got) || seen[got] {
			t.Errorf("%q has the label %q", text, got)
		}
		seen[got] = true
	}
}
