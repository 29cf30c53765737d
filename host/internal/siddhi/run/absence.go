package run

// ring says that an absence has lasted.
func (w *waiter) ring() {
	m, waiting := w.match.owner, w.match
	if m.turn = 0; m.overdue(waiting, m.machine.now) {
		m.abandon(waiting)
	} else {
		if !waiting.age.linked() {
			m.enrol(&m.eventless, waiting)
		}
		m.meet(w)
	}
	if waiting.member.linked() && waiting.waiters == nil { // A sequence's next step was taken.
		m.discard(waiting)
	}
	m.endTurn(m.machine.now)
	m.state.home.touch()
}

// interrupt is for an event that was to be absent.
func (m *matcher) interrupt(w *waiter) {
	waiting, step := w.match, &m.Steps[w.arm.step]
	leading := w.arm.step == 0
	switch {
	case leading && w.timer == nil && step.Every != nil && step.Every.Last == 0:
		waiting.spoiled = true
	case leading && w.timer != nil && (step.Every != nil || len(step.Slots) > 1 || !m.Sequence):
		m.startWait(w)
		waiting.moved = true
	case step.Either && waiting.waits(func(other *waiter) bool { return other != w && other.arm.step == w.arm.step }):
		m.leave(waiting, func(other *waiter) bool { return other == w })
	default:
		m.abandon(waiting)
	}
}
