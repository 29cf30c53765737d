package run

import (
	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// An Event is one of an input stream, or a query's row. It lies in a buffer that will be used again, unless it is from keep.
type Event struct {
	At     int64
	Values []value.Value
	kept   *Event
}

// keep returns a copy that lasts and never changes. All who keep one event share it.
func (e *Event) keep() *Event {
	if e.kept == nil {
		e.kept = e.copy()
	}
	return e.kept
}

func (e *Event) copy() *Event {
	kept := &Event{At: e.At, Values: make([]value.Value, len(e.Values))}
	for i, v := range e.Values {
		kept.Values[i] = v.Owned()
	}
	kept.kept = kept
	return kept
}

// A Cause is an event that led to an alert.
type Cause struct {
	Source *check.Source
	*Event
}

// maxCauses is how many events of one window or counted step an alert has. They are the newest.
const maxCauses = 50

// slots hold the events of a join's pair or of a match.
type slots struct {
	newest []*Event
	all    [][]*Event // Of counted steps. It is nil in a query without any.
}

// of returns a slot's events, oldest first.
func (s *slots) of(slot int) []*Event {
	if s.newest == nil || s.newest[slot] == nil {
		return nil
	} else if s.all != nil && s.all[slot] != nil {
		return s.all[slot]
	}
	return s.newest[slot : slot+1]
}

// A frame is what an expression reads.
type frame struct {
	slots
	candidate *Event
	at        int64
	row       []value.Value
	group     *group
}

func (f *frame) pick(slot int, pick check.Pick) *Event {
	if slot == check.Candidate {
		return f.candidate
	}
	events := f.of(slot)
	switch {
	case pick.OrCandidate && pick.N == len(events):
		return f.candidate
	case pick.N >= len(events):
		return nil
	case pick.FromFirst:
		return events[pick.N]
	}
	return events[len(events)-1-pick.N]
}

// An expired event's kind is the weight that it has in totals.
type kind int64

const (
	current kind = 1
	expired kind = -1
)
