package run

// repeats are the keys of a query's recent alerts.
type repeats struct {
	silent map[string]bool
	queue  []repeat // Oldest first.
	timer  timer
	query  *query
}

type repeat struct {
	key   string
	since int64
}

func (s *state) alert(r *row) {
	q := s.query
	if q.Alert.Suppress > 0 {
		key := s.alertKey(r)
		if q.repeats.silent[string(key)] {
			q.machine.Listener.Suppressed(q.Query)
			return
		}
		q.repeats.add(repeat{string(key), q.machine.now})
	}
	if r.recent != nil {
		start := len(q.causes)
		for _, e := range r.recent {
			q.causes = append(q.causes, Cause{q.Sources[0], e})
		}
		r.causes, q.causes = q.causes[start:], q.causes[:start]
	}
	q.machine.Listener.Alert(q.Query, &r.Event, r.causes)
}

func (s *state) alertKey(r *row) []byte {
	q := s.query
	q.key.Data = q.key.Data[:0]
	for _, item := range q.Alert.Key {
		q.key.Value(&r.Values[item])
	}
	if q.Alert.Key == nil {
		if q.key.Text(&s.home.key); r.group != nil {
			q.key.Text(&r.group.key)
		}
	}
	return q.key.Data
}

func (r *repeats) add(added repeat) {
	r.silent[added.key], r.queue = true, append(r.queue, added)
	if r.query.machine.held++; !r.timer.isSet() {
		r.awaitOldest()
	}
}

// awaitOldest sets a timer that comes before all others of its instant, since they may raise alerts.
func (r *repeats) awaitOldest() {
	r.query.machine.setFirst(&r.timer, r.queue[0].since+r.query.Alert.Suppress)
}

func (r *repeats) ring() {
	delete(r.silent, r.queue[0].key)
	r.query.machine.held--
	if r.queue[0], r.queue = (repeat{}), r.queue[1:]; len(r.queue) > 0 {
		r.awaitOldest()
	}
}
