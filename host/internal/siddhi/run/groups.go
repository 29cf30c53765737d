package run

import (
	"cmp"
	"iter"
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/function"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// A group is the events with one value of "group by", or all of them.
type group struct {
	key     string
	totals  []function.Total
	members int64
	place   link[group] // In its state's counted.
	size    int         // What it adds to the machine's held.
	// recent are the newest members, for alerts. Rows share it, so nothing in it is overwritten.
	recent []*Event

	// A group has at most one row in a chunk.
	chunk int64
	row   int
	// gathered is that row while a batch fills, and order says when it was first made.
	gathered *Event
	order    int64
}

func (q *query) groupKey(f *frame) []byte {
	q.key.Data = q.key.Data[:0]
	for _, by := range q.groupBy {
		v := by(f)
		q.key.Value(&v)
	}
	return q.key.Data
}

func (s *state) group(f *frame) *group {
	if s.query.groupBy == nil {
		if s.lone == nil {
			s.addGroup("")
		}
		return s.lone
	}
	key := s.query.groupKey(f)
	if g := s.groups[string(key)]; g != nil {
		return g
	}
	return s.addGroup(string(key))
}

func (s *state) addGroup(key string) *group {
	q := s.query
	g := &group{key: key, totals: make([]function.Total, len(q.Totals))}
	for i, total := range q.Totals {
		g.totals[i] = total.New(q.expiry)
	}
	if s.measure(g); q.groupBy == nil {
		s.lone = g
	} else if s.groups == nil {
		s.groups = map[string]*group{key: g}
	} else {
		s.groups[key] = g
	}
	return g
}

func (s *state) removeGroup(g *group) {
	s.query.machine.held -= g.size
	delete(s.groups, g.key)
	g.place.unlink()
	s.lone, g.size = nil, 0
}

func (s *state) measure(g *group) {
	size := 1
	for _, total := range g.totals {
		size += total.Size()
	}
	s.query.machine.held += size - g.size
	g.size = size
}

func (s *state) allGroups() iter.Seq[*group] {
	return func(yield func(*group) bool) {
		if s.lone != nil && !yield(s.lone) {
			return
		}
		for _, g := range s.groups {
			if !yield(g) {
				return
			}
		}
	}
}

func (s *state) count(g *group, k kind, f *frame) {
	q, at := s.query, f.at
	if !g.place.linked() {
		s.counted.push(&g.place, g)
	}
	if q.Join == nil && k == expired {
		f.at = f.candidate.At // eventTimestamp must take out what it put in.
	}
	for i, total := range g.totals {
		if k == current || !q.Totals[i].Forever {
			total.Change(q.arguments[i](f), int64(k))
		}
	}
	if f.at = at; len(g.totals) > 0 {
		g.members += int64(k)
		s.measure(g)
	}
	if q.remembers && k == current {
		g.recent = append(g.recent, f.candidate.keep())
	}
	g.recent = g.recent[max(0, len(g.recent)-int(min(max(0, g.members), maxCauses))):]
	if g.members == 0 {
		q.emptied = append(q.emptied, g)
	}
}

// reset ends a batch. Groups stay until the chunk ends, because they know their rows.
func (s *state) reset() {
	q := s.query
	for g := range s.counted.items() {
		g.place.unlink()
		for i, total := range q.Totals {
			if !total.Forever {
				g.totals[i] = total.New(q.expiry)
			}
		}
		g.members, g.recent, g.gathered = 0, nil, nil
		s.measure(g)
		q.emptied = append(q.emptied, g)
	}
}

func (s *state) removeEmptied() {
	q := s.query
	for i, g := range q.emptied {
		if q.emptied[i] = nil; g.members == 0 && !q.forever {
			s.removeGroup(g)
		}
	}
	q.emptied = q.emptied[:0]
}

// gather keeps a group's row until its batch ends, in place of the batch's events.
func (s *state) gather(g *group, at int64, values []value.Value) {
	if g.gathered == nil {
		g.gathered, g.order = &Event{Values: make([]value.Value, len(values))}, s.query.machine.next()
	}
	g.gathered.At = at
	for i, v := range values {
		if g.gathered.Values[i] != v {
			g.gathered.Values[i] = v.Owned()
		}
	}
}

func (s *state) takeGathered() {
	q := s.query
	for _, g := range slices.SortedFunc(s.counted.items(), func(a, b *group) int { return cmp.Compare(a.order, b.order) }) {
		if g.gathered == nil {
			continue
		}
		q.frame.group = g
		for i, item := range q.atEnd {
			if item != nil {
				g.gathered.Values[i] = item(&q.frame)
			}
		}
		q.rows = append(q.rows, row{Event: *g.gathered, group: g, recent: g.recent})
	}
}
