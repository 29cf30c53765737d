package run

// A matcher runs a pattern or a sequence for one key.
type matcher struct {
	*pattern
	state   *state
	matches link[match]
	queues  []queue // By slot.
}

func newMatcher(s *state) *matcher {
	return &matcher{pattern: s.query.pattern, state: s, queues: make([]queue, len(s.query.Sources))}
}

// begin starts an attempt at the first step.
func (m *matcher) begin() {
	fresh := m.newMatch()
	if m.enter(fresh, 0); fresh.waiters == nil {
		m.discard(fresh)
	}
}

func (m *matcher) idle() bool {
	only := m.matches.first()
	return only != nil && only == m.matches.last() && !only.age.linked() && !only.spoiled &&
		!only.waits(func(w *waiter) bool { return w.timer != nil })
}

func (m *matcher) close() {
	for ended := range m.matches.items() {
		m.discard(ended)
	}
}

// offer serves later steps first, so an event advances a match by one step at most.
func (m *matcher) offer(e *Event, slots []int) {
	m.expire(e.At)
	m.turn = m.machine.order
	f := &m.trying
	f.candidate, f.at = e, e.At
	for _, slot := range slots {
		a := &m.arms[slot]
		if !a.gate(f) {
			continue
		}
		list := m.queues[slot].find(a, f)
		if list == nil {
			continue
		}
		for w := range list.items() {
			if f.slots = w.match.slots; w.order <= m.turn && a.rest(f) {
				m.fitting = append(m.fitting, w)
			}
		}
		for i, w := range m.fitting {
			if m.fitting[i] = nil; w.place.linked() {
				m.serve(w, e)
			}
		}
		m.fitting = reuse(m.fitting)
	}
	if m.Sequence {
		m.dropUnmoved()
	}
	m.endTurn(e.At)
}

func (m *matcher) serve(w *waiter, e *Event) {
	served, index, step := w.match, w.arm.step, &m.Steps[w.arm.step]
	if m.overdue(served, e.At) {
		m.abandon(served)
		return
	} else if w.arm.Absent {
		m.interrupt(w)
		return
	}
	if served.first == Never {
		served.first = e.At
		m.enrol(&m.started, served)
	}
	m.collect(served, w.arm.slot, e.keep())
	count := len(served.of(w.arm.slot))
	if served.moved = true; !w.arm.Counted {
		m.meet(w)
		return
	}
	m.repay(served, index)
	m.leave(served, func(other *waiter) bool {
		return other.arm.step < index || other == w && count == step.Max || m.Sequence
	})
	if count == step.Min || count > step.Min && m.Sequence {
		m.pass(served, index)
	} else {
		m.startWaitsAgain(served)
	}
	if m.Sequence && count < step.Max && served.member.linked() && m.admits(index) {
		m.wait(served, w.arm)
	}
}

// startWaitsAgain makes an absence after a counted step last from its newest event.
func (m *matcher) startWaitsAgain(waiting *match) {
	for w := waiting.waiters; w != nil; w = w.sibling {
		if w.timer != nil {
			m.startWait(w)
		}
	}
}

// meet is for a slot that has its event, or whose absence has lasted.
func (m *matcher) meet(w *waiter) {
	met, index := w.match, w.arm.step
	m.repay(met, index)
	m.leave(met, func(other *waiter) bool { return other == w || other.arm.step != index })
	if !m.Steps[index].Either && met.waits(func(other *waiter) bool { return !other.arm.Absent || other.timer != nil }) {
		return
	} else if met.spoiled {
		m.abandon(met)
		return
	}
	m.leave(met, func(*waiter) bool { return true })
	m.pass(met, index)
}

// pass opens what follows a step that has all it needs.
func (m *matcher) pass(passing *match, index int) {
	switch every := m.Steps[index].Every; {
	case every == nil || every.Last != index || m.Sequence:
	case every.Optional:
		passing.owed = int32(every.First)
	default:
		m.enter(m.copyBefore(passing, every.First), every.First)
	}
	if index+1 < len(m.Steps) {
		m.enter(passing, index+1)
		return
	}
	m.discard(passing)
	m.complete = append(m.complete, passing)
}

func (m *matcher) enter(entering *match, index int) {
	step := &m.Steps[index]
	if entering.step = int32(index); !m.Sequence || index == 0 || m.admits(index) {
		for _, slot := range step.Slots {
			m.wait(entering, &m.arms[slot])
		}
	}
	if step.Min == 0 {
		m.pass(entering, index)
	}
}

// repay starts an optional "every" again, now that a match has got beyond it.
func (m *matcher) repay(beyond *match, index int) {
	if first := int(beyond.owed); first >= 0 && index > m.Steps[first].Every.Last {
		beyond.owed = -1
		m.enter(m.copyBefore(beyond, first), first)
	}
}

// abandon ends a match that has failed. If it had yet to get through a leading "every", that starts again.
func (m *matcher) abandon(failed *match) {
	m.discard(failed)
	if every := m.Steps[0].Every; every != nil && !m.Sequence && (int(failed.step) <= every.Last || failed.owed == 0) {
		m.begin()
	}
}

// drop is for a match that may be another key's.
func (p *match) drop() {
	p.owner.abandon(p)
	if p.owner.Sequence {
		p.owner.turn = 0
		p.owner.beginAgain()
	}
	p.owner.state.home.touch()
}

// endTurn emits the matches that are complete.
func (m *matcher) endTurn(at int64) {
	if m.Sequence {
		m.beginAgain()
	}
	if over := m.partial - m.machine.Limits.Matches; over > 0 {
		m.dropOldest(over)
	}
	f := &m.query.frame
	for i, done := range m.complete {
		f.slots, f.at, m.complete[i] = done.slots, at, nil
		m.state.take(current, f)
		m.state.send()
	}
	m.complete = reuse(m.complete)
}
