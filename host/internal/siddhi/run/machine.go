// Package run runs a checked SiddhiQL app.
//
// A Machine has no clock or goroutine of its own, and is deterministic: the same
// calls on the same Snapshot give the same rows. It is not safe for concurrent use.
package run

import (
	"fmt"
	"math"

	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// Never is the clock of a Machine that has not started.
const Never = math.MinInt64

// maxRows bounds the rows of one event or timer, which chained queries can multiply.
const maxRows = 20_000_000

// maxRepeats bounds how often "every not A for 1 sec" goes off in one step of the clock, which a wrong date can make years long.
const maxRepeats = 1_000_000

// Limits bound a Machine's memory.
type Limits struct {
	// Matches is the most partial matches of one query. Beyond it the oldest are dropped.
	Matches int
	// Held is the most events, groups and keys of the whole app. Beyond it events are refused.
	Held int
}

// DefaultLimits fit in a few GB.
var DefaultLimits = Limits{Matches: 1_000_000, Held: 5_000_000}

// A Listener is told of results. It may keep nothing that it is given, nor call the Machine.
type Listener interface {
	// Row is for those of streams that are not inner.
	Row(q *check.Query, row *Event)
	// Alert is for a row that is one, after Row.
	Alert(q *check.Query, row *Event, causes []Cause)
	// Suppressed takes the place of Alert for a repeat.
	Suppressed(q *check.Query)
	// Dropped says that partial matches were over the limit.
	Dropped(q *check.Query, matches int)
	// Failed says that a query could not finish with the event or timer in hand.
	Failed(q *check.Query, cause error)
}

// A Machine is an app with its state.
type Machine struct {
	// Listener and Limits may be changed between calls.
	Listener Listener
	Limits   Limits

	blocks []*block
	routes [][]*route // By stream.
	timers timers
	now    int64
	// order numbers waiters, timers and UUIDs.
	order int64
	seed  string

	unstarted     []*block
	touched       []*instance // They may have become idle.
	held, matches int
	rows          int // Of the event or timer in hand.
	input         Event
	chunk         [1]*Event
}

// New returns a machine with no state. UUIDs are made from seed, which should be random.
func New(app *check.App, seed string, limits Limits, listener Listener) *Machine {
	m := &Machine{Listener: listener, Limits: limits, routes: make([][]*route, len(app.Streams)), now: Never, seed: seed}
	for _, b := range app.Blocks {
		m.blocks = append(m.blocks, m.newBlock(b))
	}
	m.unstarted = m.blocks
	return m
}

// Now returns the clock.
func (m *Machine) Now() int64 { return m.now }

// Held returns what counts towards Limits.Held.
func (m *Machine) Held() int { return m.held }

// Matches returns the number of partial matches.
func (m *Machine) Matches() int { return m.matches }

// Due returns the time of the next timer, or math.MaxInt64.
func (m *Machine) Due() int64 {
	if len(m.timers) == 0 {
		return math.MaxInt64
	}
	return m.timers[0].at
}

// Advance moves the clock, which never goes back, and fires the timers on the way. The first call starts the app.
func (m *Machine) Advance(to int64) {
	if m.unstarted != nil {
		m.start(to)
	}
	for left := len(m.timers) + m.held + maxRepeats; m.Due() <= to; left-- {
		next := m.timers[0]
		if w, is := next.owner.(*waiter); is && left < 0 && w.arm.For < to-m.now {
			m.Listener.Failed(w.match.owner.query.Query, fmt.Errorf("the clock has leapt over more than %d of its waits; the rest are skipped", maxRepeats))
			m.now = to
		}
		m.timers.cancel(next)
		m.now, m.rows = max(m.now, next.at), 0
		next.owner.ring()
		m.tidy()
	}
	m.now = max(m.now, to)
}

func (m *Machine) start(at int64) {
	if m.now == Never {
		m.now = at
	}
	for _, b := range m.unstarted {
		if b.Keys == nil {
			b.add("").start()
		}
	}
	m.unstarted = nil
}

// Send advances to a time, and takes an event at the clock's. It keeps nothing of values. After an error only time has passed.
func (m *Machine) Send(stream *check.Stream, at int64, values []value.Value) error {
	m.Advance(at)
	if m.input, m.chunk[0], m.rows = (Event{At: m.now, Values: values}), &m.input, 0; m.held >= m.Limits.Held {
		if m.makeRoom(stream, &m.input); m.held >= m.Limits.Held {
			return fmt.Errorf("it holds %d events, groups and keys, which is its limit", m.held)
		}
	}
	m.deliver(stream, m.chunk[:])
	m.tidy()
	m.Advance(m.now) // The rows of a batch have earlier times, so their timers may be due already.
	return nil
}

func (m *Machine) deliver(stream *check.Stream, events []*Event) {
	for _, r := range m.routes[stream.Index] {
		r.deliver(events)
	}
}

func (m *Machine) next() int64 {
	m.order++
	return m.order
}
