package run

// A match is a partial one. It can wait at several steps at once: at a counted step that has enough, and at what follows.
type match struct {
	slots
	owner       *matcher
	member, age link[match] // age is unlinked until it takes an event or outlasts an absence.
	waiters     *waiter
	first       int64 // The time of its first event, or Never.
	rank        int64 // Its place by age, in a snapshot.
	step        int32 // The furthest that it has reached.
	// owed is the first step of an "every" with only optional steps, which starts again once a later step is met. Otherwise it is -1.
	owed int32
	// spoiled says that the A of "every (not A and B)" has come, so that the next B does not count.
	spoiled bool
	moved   bool // The event in hand has advanced it, in a sequence.
	size    int  // Its events.
}

// A waiter is a match's place in the queue for one slot.
type waiter struct {
	place   link[waiter]
	match   *match
	arm     *arm
	sibling *waiter
	key     uint64
	order   int64
	timer   *timer // Of an absence.
}

// A queue has the waiters for one slot in order of arrival, by the values that an event must have if there are any.
type queue struct {
	all   link[waiter]
	byKey map[uint64]*link[waiter]
}

func (q *queue) find(a *arm, f *frame) *link[waiter] {
	if !a.indexed() {
		return &q.all
	} else if key, ok := hash(a.new, f); ok {
		return q.byKey[key]
	}
	return nil
}

func (m *matcher) newMatch() *match {
	added := &match{owner: m, first: Never, owed: -1}
	m.matches.push(&added.member, added)
	return added
}

func (m *matcher) collect(into *match, slot int, e *Event) {
	if into.newest == nil {
		into.newest = make([]*Event, len(m.arms))
	}
	if into.newest[slot] = e; m.arms[slot].Counted {
		if into.all == nil {
			into.all = make([][]*Event, len(m.arms))
		}
		into.all[slot] = append(into.all[slot], e)
	}
	into.size++
	m.machine.held++
}

// enrol puts a match at the end of one of the lists that the limit applies to.
func (m *matcher) enrol(list *link[match], enrolled *match) {
	if !enrolled.age.linked() {
		m.count(1)
	}
	enrolled.age.unlink()
	list.push(&enrolled.age, enrolled)
}

// copyBefore returns a new match with the events of the steps before one.
func (m *matcher) copyBefore(original *match, step int) *match {
	made := m.newMatch()
	for slot := range m.Steps[step].Slots[0] {
		for _, e := range original.of(slot) {
			m.collect(made, slot, e)
		}
	}
	if made.size > 0 {
		made.first = original.first
		made.age.insertAfter(&original.age, made)
		m.count(1)
	} else if step > 0 {
		m.enrol(&m.eventless, made)
	}
	return made
}

func (m *matcher) discard(ended *match) {
	m.leave(ended, func(*waiter) bool { return true })
	if ended.age.linked() {
		m.count(-1)
	}
	ended.age.unlink()
	ended.member.unlink()
	m.machine.held -= ended.size
}

func (m *matcher) wait(waiting *match, a *arm) {
	w := newWaiter(waiting, a, waiting.waiters)
	if waiting.waiters, w.order = w, m.machine.next(); w.timer != nil {
		m.startWait(w)
	}
	m.enqueue(w)
}

func newWaiter(waiting *match, a *arm, sibling *waiter) *waiter {
	w := &waiter{match: waiting, arm: a, sibling: sibling}
	if a.For > 0 {
		w.timer = &timer{owner: w}
	}
	return w
}

func (m *matcher) startWait(w *waiter) { m.machine.set(w.timer, m.machine.now+w.arm.For) }

func (m *matcher) enqueue(w *waiter) {
	q := &m.queues[w.arm.slot]
	if !w.arm.indexed() {
		q.all.push(&w.place, w)
		return
	}
	m.keying.slots = w.match.slots
	if w.key, _ = hash(w.arm.held, &m.keying); q.byKey == nil {
		q.byKey = map[uint64]*link[waiter]{}
	}
	list := q.byKey[w.key]
	if list == nil {
		list = new(link[waiter])
		q.byKey[w.key] = list
	}
	list.push(&w.place, w)
}

// leave takes a match out of some of its queues.
func (m *matcher) leave(leaving *match, from func(*waiter) bool) {
	for at := &leaving.waiters; *at != nil; {
		w := *at
		if !from(w) {
			at = &w.sibling
			continue
		}
		if *at = w.sibling; w.timer != nil {
			m.machine.timers.cancel(w.timer)
		}
		if w.arm.indexed() && w.place.next == w.place.previous {
			delete(m.queues[w.arm.slot].byKey, w.key)
		}
		w.place.unlink()
	}
}

func (p *match) waits(where func(*waiter) bool) bool {
	for w := p.waiters; w != nil; w = w.sibling {
		if where(w) {
			return true
		}
	}
	return false
}
