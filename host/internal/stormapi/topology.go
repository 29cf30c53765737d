package stormapi

import (
	"net/url"
	"time"

	"github.com/topohost/topohost/host/unstable/api"
)

type topologyFacts struct {
	ID        string `json:"id"`
	EncodedID string `json:"encodedId"`
	Name      string `json:"name"`
	Owner     string `json:"owner"`
	Status    string `json:"status"`
	uptime
	TasksTotal       int     `json:"tasksTotal"`
	ExecutorsTotal   int     `json:"executorsTotal"`
	WorkersTotal     int     `json:"workersTotal"`
	ReplicationCount int     `json:"replicationCount"`
	SchedulerInfo    *string `json:"schedulerInfo"`
	StormVersion     string  `json:"stormVersion"`
	requested
	RequestedTotalMem float64 `json:"requestedTotalMem"`
	assigned
	AssignedTotalMem float64 `json:"assignedTotalMem"`
}

// requested is all zeros, since nothing is asked of a scheduler. Exporters fail without the fields.
type requested struct {
	OnHeap  float64 `json:"requestedMemOnHeap"`
	OffHeap float64 `json:"requestedMemOffHeap"`
	CPU     float64 `json:"requestedCpu"`
}

func (q *query) topologyFacts(s *api.Status) topologyFacts {
	l := loadOf(s)
	return topologyFacts{
		ID: q.ID(), EncodedID: url.PathEscape(q.ID()), Name: s.Name, Owner: owner(), Status: states[s.State], uptime: uptimeOf(s.UptimeSeconds),
		TasksTotal: l.tasks, ExecutorsTotal: l.tasks, WorkersTotal: 1, ReplicationCount: 1, StormVersion: version,
		assigned: assigned{l.hostMem, l.childMem, l.cpu}, AssignedTotalMem: l.mem(),
	}
}

func (q *query) topologySummary() (any, error) {
	return struct {
		scheduling
		Topologies []topologyFacts `json:"topologies"`
	}{Topologies: []topologyFacts{q.topologyFacts(new(q.Status(0)))}}, nil
}

// topologyLag is what Storm answers for a topology without its Kafka spout.
func (q *query) topologyLag() (any, error) { return struct{}{}, nil }

// statuses returns the status over the window that was asked for, and over each of the standardWindows.
func (q *query) statuses() (asked *api.Status, standard []api.Status) {
	all := q.Statuses(append([]time.Duration{time.Duration(q.window)}, standardWindows...)...)
	return &all[0], all[1:]
}

type askedWindow struct {
	Window window `json:"window"`
	Hint   string `json:"windowHint"`
}

func (q *query) askedWindow() askedWindow { return askedWindow{q.window, q.window.pretty()} }

type spoutRow struct {
	ID        string `json:"spoutId"`
	EncodedID string `json:"encodedSpoutId"`
	size
	figures
	lastError
}

type boltRow struct {
	ID        string `json:"boltId"`
	EncodedID string `json:"encodedBoltId"`
	size
	figures
	lastError
}

type topologyPage struct {
	topologyFacts
	askedWindow
	scheduling
	MsgTimeout    int            `json:"msgTimeout"`
	Debug         bool           `json:"debug"`
	SamplingPct   float64        `json:"samplingPct"`
	TopologyStats []windowRow    `json:"topologyStats"`
	Workers       []worker       `json:"workers"`
	Spouts        []spoutRow     `json:"spouts"`
	Bolts         []boltRow      `json:"bolts"`
	Configuration map[string]any `json:"configuration"`
}

func (q *query) topologyPage() (_ any, err error) {
	s, standard := q.statuses()
	page := topologyPage{
		topologyFacts: q.topologyFacts(s), askedWindow: q.askedWindow(), MsgTimeout: int(q.Settings.MessageTimeout.Seconds()),
		Workers: q.workers(s), Bolts: []boltRow{},
	}
	for i := range standard {
		page.TopologyStats = append(page.TopologyStats, newWindowRow(i, totals(&standard[i])))
	}
	for i := range s.Components {
		c := &s.Components[i]
		own := figuresOf(c.Role, c.Figures, standard[0].Components[i].Capacity)
		if c.Role == spout {
			page.Spouts = append(page.Spouts, spoutRow{c.Name, url.PathEscape(c.Name), sizeOf(c), own, q.lastError(c.Name)})
		} else {
			page.Bolts = append(page.Bolts, boltRow{c.Name, url.PathEscape(c.Name), sizeOf(c), own, q.lastError(c.Name)})
		}
	}
	page.Configuration, err = q.configuration(s.Name)
	return page, err
}

// totals has the emits of all components, and the acks, fails and latency of the spouts.
func totals(s *api.Status) figures {
	var sum counts
	var milliseconds decimal
	for _, c := range s.Components {
		if sum.Emitted, sum.Transferred = sum.Emitted+c.Emitted, sum.Transferred+c.Transferred; c.Role == spout {
			sum.Acked, sum.Failed = sum.Acked+c.Acked, sum.Failed+c.Failed
			milliseconds += decimal(c.Acked) * mean(c.CompleteLatency)
		}
	}
	return figures{counts: sum, spoutFigures: &spoutFigures{milliseconds / decimal(max(sum.Acked, 1))}}
}
