package cep

import (
	"slices"
	"sync"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cep/shelf"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/unstable/api"
)

// A tally is what a policy has done, through all its versions.
type tally struct {
	counts, published api.PolicyCounts
	second, listed    int64
	warned            time.Time
}

func (t *tally) transfer(c *value.Coder) {
	for _, n := range []*int64{&t.counts.Alerts, &t.counts.Suppressed, &t.counts.Dropped, &t.counts.Refused} {
		c.Int(n)
	}
	if c.Reading {
		t.published = t.counts
	}
}

// A board is where the bolt leaves what the API shows.
type board struct {
	mu      sync.Mutex
	running []shown // In the order of the bolt's policies.
	recent  recentAlerts
}

type shown struct {
	name, text, description string
	api.PolicyCounts
}

func (b *board) list(policies []*running) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running = nil
	for _, p := range policies {
		b.running = append(b.running, shown{p.Name, p.Text, p.App.Description, p.counts})
	}
}

func (b *board) policies() []shown {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.running)
}

// publish updates the board and the bolt's metrics.
func (b *bolt) publish() {
	var sum api.PolicyCounts
	b.board.mu.Lock()
	for i, p := range b.policies[:min(len(b.policies), len(b.board.running))] {
		p.counts.Matches, p.counts.Held = int64(p.machine.Matches()), int64(p.machine.Held())
		sum.Alerts += p.counts.Alerts - p.published.Alerts
		sum.Suppressed += p.counts.Suppressed - p.published.Suppressed
		sum.Dropped += p.counts.Dropped - p.published.Dropped
		sum.Matches, sum.Held = sum.Matches+p.counts.Matches, sum.Held+p.counts.Held
		p.published, b.board.running[i].PolicyCounts = p.counts, p.counts
	}
	b.board.mu.Unlock()
	meter := b.task.(component.Meter)
	meter.Count("alerts", float64(sum.Alerts))
	meter.Count("suppressed_alerts", float64(sum.Suppressed))
	meter.Count("dropped_matches", float64(sum.Dropped))
	meter.Gauge("partial_matches", float64(sum.Matches))
	if meter.Gauge("held", float64(sum.Held)); b.Time != nil {
		meter.Gauge("waiting_for_watermark", float64(b.waiting.Len()))
	}
}

const (
	maxRecent      = 1000
	maxRecentBytes = 4 << 20
)

// recentAlerts are the newest, with the times when they were raised. It is safe for concurrent use.
type recentAlerts struct {
	mu      sync.Mutex
	alerts  []recentAlert // Oldest first.
	bytes   int
	unsaved int
	shelf   *shelf.Shelf
}

type recentAlert struct {
	raised int64
	values string
}

func (r *recentAlerts) add(raised int64, values []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.alerts, r.bytes, r.unsaved = append(r.alerts, recentAlert{raised, string(values)}), r.bytes+len(values), r.unsaved+1
	for len(r.alerts) > maxRecent || r.bytes > maxRecentBytes && len(r.alerts) > 1 {
		r.bytes -= len(r.alerts[0].values)
		r.alerts[0], r.alerts = recentAlert{}, r.alerts[1:]
	}
}

func (r *recentAlerts) all() []recentAlert {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.alerts)
}

func (a *recentAlert) transfer(c *value.Coder) {
	c.Int(&a.raised)
	c.Text(&a.values)
}

func (r *recentAlerts) load(from *shelf.Shelf) error {
	data, err := from.Load()
	c := &value.Coder{Data: data, Reading: true, Err: err}
	for len(c.Data) > 0 {
		var a recentAlert
		if a.transfer(c); c.Err == nil {
			r.add(a.raised, []byte(a.values))
		}
	}
	r.shelf, r.unsaved = from, 0
	return c.Err
}

// save is called by the goroutine that adds. It appends until half of what is stored is no longer wanted.
func (r *recentAlerts) save() error {
	if r.unsaved == 0 {
		return nil
	}
	write, alerts := r.shelf.Replace, r.all()
	if r.unsaved < len(alerts) && r.shelf.Bytes < 2*r.bytes {
		write, alerts = r.shelf.Append, alerts[len(alerts)-r.unsaved:]
	}
	var c value.Coder
	for i := range alerts {
		alerts[i].transfer(&c)
	}
	r.unsaved = 0
	return write(c.Data)
}
