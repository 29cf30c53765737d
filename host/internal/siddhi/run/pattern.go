package run

import (
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/check"
)

// A pattern is compiled once, and has what the keys of a partition share.
type pattern struct {
	*check.Pattern
	query   *query
	machine *Machine
	arms    []arm // By slot.

	// The partial matches of all keys, oldest first: those with events, and those that have only outlasted an absence.
	started, eventless link[match]
	partial            int

	// turn is the machine's order when the event in hand came. Later waiters do not see that event.
	turn           int64
	trying, keying frame
	fitting        []*waiter
	complete       []*match
}

// An arm is a compiled source.
type arm struct {
	*check.Source
	lookup
	slot, step int
}

func (m *Machine) newPattern(q *query) *pattern {
	p := &pattern{Pattern: q.Pattern, query: q, machine: m}
	for index, step := range p.Steps {
		for _, slot := range step.Slots {
			a := arm{q.Sources[slot], m.lookup(q.Sources[slot].Match), slot, index}
			if p.Sequence { // It has only a match or two at each step.
				a.new, a.held = nil, nil
			}
			p.arms = append(p.arms, a)
		}
	}
	return p
}

func (p *pattern) laterStepsFirst(slots []int) {
	slices.SortStableFunc(slots, func(a, b int) int { return p.arms[b].step - p.arms[a].step })
}

func (p *pattern) count(change int) {
	p.partial += change
	p.machine.matches += change
}

func (p *pattern) overdue(waiting *match, now int64) bool {
	return p.Within >= 0 && waiting.first != Never && max(now-waiting.first, waiting.first-now) > p.Within
}

// expire ends the matches of all keys that "within" rules out.
func (p *pattern) expire(now int64) {
	for oldest := p.started.first(); oldest != nil && oldest.first < now && p.overdue(oldest, now); oldest = p.started.first() {
		oldest.drop()
	}
}

func (p *pattern) dropOldest(count int) {
	for range count {
		if oldest := p.eventless.first(); oldest != nil {
			oldest.drop()
		} else {
			p.started.first().drop()
		}
	}
	p.machine.Listener.Dropped(p.query.Query, count)
}
