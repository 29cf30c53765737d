package run

import "github.com/topohost/topohost/host/internal/siddhi/check"

// makeRoom lets go of what has expired by the time of an event that is to be refused.
// "within" and external time have no timers, so a full machine would otherwise stay full for ever.
func (m *Machine) makeRoom(stream *check.Stream, e *Event) {
	for _, b := range m.blocks {
		for _, q := range b.queries {
			if q.pattern != nil {
				q.pattern.expire(m.now)
			}
		}
	}
	for _, r := range m.routes[stream.Index] {
		if r.keys == nil {
			for in := range r.block.inOrder.items() {
				r.showTime(in, e)
			}
		}
		for _, k := range r.keys {
			if text, has := r.keyOf(k, e); has && r.block.instances[text] != nil {
				r.showTime(r.block.instances[text], e)
			}
		}
	}
	m.tidy()
}

// showTime moves the windows that take their time from an event, and gives them nothing to hold.
func (r *route) showTime(to *instance, e *Event) {
	f := &frame{candidate: e, at: e.At}
	for _, reader := range r.readers {
		s := &to.states[reader.query]
		for _, slot := range reader.slots {
			if s.windows == nil || s.windows[slot].time == nil || !s.windows[slot].before(f) {
				continue
			}
			switch w, at := &s.windows[slot], s.windows[slot].time(f); {
			case at.IsNull():
			case w.Kind == check.Batch:
				w.endExternally(at.Bits)
			default:
				w.expireUpTo(at.Bits)
			}
			s.send()
			to.touch()
		}
	}
}
