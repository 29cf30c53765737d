package run

import "github.com/topohost/topohost/host/internal/siddhi/check"

// A query is compiled once, and has the buffers that its instances share. The checker refuses cycles, so it is never re-entered.
type query struct {
	*check.Query
	machine *Machine
	sides   []side // By slot, unless it has a pattern.
	pattern *pattern
	frame   frame
	pair    [2]*Event
	selector
	repeats repeats
}

// A side is a compiled source.
type side struct {
	check.Window
	before, after condition
	time, start   expression
	on            lookup // For this side's events, against the other's.
	// anchor is a time on the grid of a timeBatch, which all keys share. It is Never until the first event.
	anchor int64
}

func (m *Machine) newQuery(checked *check.Query) *query {
	q := &query{Query: checked, machine: m}
	q.repeats.silent, q.repeats.query, q.repeats.timer.owner = map[string]bool{}, q, &q.repeats
	if checked.Pattern != nil {
		q.pattern = m.newPattern(q)
	} else {
		for slot, source := range checked.Sources {
			s := side{
				Window: source.Window, before: m.condition(source.Before), after: m.condition(source.After),
				time: m.expression(source.Window.Time), start: m.expression(source.Window.Start), anchor: Never,
			}
			if checked.Join != nil {
				s.on, q.frame.newest = m.lookup(checked.Join.On[slot]), q.pair[:]
			}
			q.sides = append(q.sides, s)
		}
	}
	q.compileSelect()
	return q
}
