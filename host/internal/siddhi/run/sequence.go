package run

import "slices"

// admits reports whether a sequence's step can take one more match in this turn. It takes the first that comes,
// except that a newer match takes over the wait for an absence.
func (m *matcher) admits(index int) bool {
	slots := m.Steps[index].Slots
	if only := &m.queues[slots[0]].all; len(slots) == 1 && m.arms[slots[0]].Absent {
		if older := only.first(); older != nil {
			if m.leave(older.match, func(w *waiter) bool { return w == older }); older.match.waiters == nil {
				m.discard(older.match)
			}
		}
		return true
	}
	return !slices.ContainsFunc(slots, func(slot int) bool {
		newest := m.queues[slot].all.last()
		return newest != nil && newest.order > m.turn
	})
}

// dropUnmoved ends the waits that the event in hand has come between. One that is only for time to pass goes on.
func (m *matcher) dropUnmoved() {
	first := &m.Steps[0]
	for waiting := range m.matches.items() {
		if waiting.step == 0 && waiting.size == 0 && first.Every != nil {
			waiting.moved = true // It has nothing yet to be next to.
		}
		for w := waiting.waiters; w != nil && !waiting.moved; w = w.sibling {
			if !w.arm.Absent {
				m.leave(waiting, func(other *waiter) bool { return other.arm.step == w.arm.step })
			}
		}
		if waiting.moved = false; waiting.waiters == nil {
			m.discard(waiting)
		}
	}
}

// beginAgain gives a sequence with "every" a new attempt, unless one is still at the first step.
// If that step is optional there is always a new one, so the event that ends a match can start the next.
func (m *matcher) beginAgain() {
	first := &m.Steps[0]
	taken := func(slot int) bool {
		newest := m.queues[slot].all.last()
		return newest != nil && (first.Min > 0 || newest.match.size == 0)
	}
	if first.Every != nil && !slices.ContainsFunc(first.Slots, taken) {
		m.begin()
	}
}
