package run

// A state is what one query holds for one key.
type state struct {
	query   *query
	home    *instance
	windows []window // By slot. It is empty for a plain stream and for a pattern.
	matcher *matcher
	groups  map[string]*group
	lone    *group // In place of groups, without "group by".
	// counted are the groups of this batch. There can be many more, under minForever, and a map is as slow to walk as it once was large.
	counted link[group]
}

func (s *state) open(q *query, home *instance) {
	if s.query, s.home = q, home; q.pattern != nil {
		s.matcher = newMatcher(s)
	} else if q.sides[0].Kind != 0 {
		s.windows = make([]window, len(q.sides))
		for slot := range s.windows {
			w := &s.windows[slot]
			w.side, w.state, w.slot, w.timer.owner, w.end = &q.sides[slot], s, slot, w, Never
		}
	}
}

// idle reports whether the state is as good as new.
func (s *state) idle() bool {
	for i := range s.windows {
		if !s.windows[i].idle() {
			return false
		}
	}
	return len(s.groups) == 0 && s.lone == nil && (s.matcher == nil || s.matcher.idle())
}

func (s *state) close() {
	for i := range s.windows {
		s.windows[i].close()
	}
	for g := range s.allGroups() {
		s.removeGroup(g)
	}
	if s.matcher != nil {
		s.matcher.close()
	}
}

func (s *state) receive(events []*Event, slots []int) {
	q, f := s.query, &s.query.frame
	for _, e := range events {
		if s.matcher != nil {
			s.matcher.offer(e, slots)
			continue
		}
		for _, slot := range slots {
			if f.candidate, f.at = e, e.At; !q.sides[slot].before(f) {
				continue
			} else if s.windows == nil {
				s.take(current, f)
			} else {
				s.windows[slot].add(e)
			}
		}
	}
	s.send()
}

// pass is given each event that leaves a window.
func (s *state) pass(slot int, k kind, e *Event) {
	q, f := s.query, &s.query.frame
	if f.candidate, f.at = e, e.At; k == expired {
		if f.at = q.machine.now; !q.Expired && len(q.Totals) == 0 {
			return
		}
	}
	if q.Join != nil {
		s.probe(slot, k, e)
	} else if q.sides[slot].after(f) {
		s.take(k, f)
	}
}

// probe pairs an event with those that the other side of a join holds.
func (s *state) probe(slot int, k kind, e *Event) {
	q, f, on, found := s.query, &s.query.frame, &s.query.sides[slot].on, false
	if !q.Join.Probes[slot] {
		return
	}
	if q.pair[slot] = e; on.gate(f) {
		for _, q.pair[1-slot] = range s.windows[1-slot].find(on, f) {
			if on.rest(f) {
				s.take(k, f)
				found = true
			}
		}
	}
	if q.pair[1-slot] = nil; !found && q.Join.Preserved[slot] {
		s.take(k, f)
	}
	s.cut()
}
