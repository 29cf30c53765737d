package run

import "github.com/topohost/topohost/host/internal/siddhi/value"

// A batch is the one that a batch window is filling.
type batch struct {
	// open has its events, unless they pass at once: they stream, or the select gathers their totals.
	open  []*Event
	count int64 // Of the events since it was last sent.
	end   int64 // In external time, or Never.
}

func (w *window) addToBatch(e *Event, now int64) {
	q, m := w.state.query, w.machine()
	if w.Time != nil {
		e = w.placeExternally(e, now)
	} else if w.Span > 0 && !w.timer.isSet() {
		if w.anchor == Never {
			w.anchor = w.gridStart(e, now)
		}
		m.set(&w.timer, nextEdge(w.anchor, w.Span, now))
	} else if w.Streaming && w.count == w.Length {
		w.flush()
	}
	switch w.count++; {
	case q.gathers:
		w.state.pass(w.slot, current, e)
	case w.Streaming:
		w.release(e)
	default:
		w.open = append(w.open, e.keep())
		m.held++
	}
	if w.Streaming && w.Length > 0 {
		w.state.cut() // Events that came together still get a row each.
	} else if w.count == w.Length {
		w.flush()
	}
}

func (w *window) gridStart(e *Event, now int64) int64 {
	if w.start != nil {
		if start := w.start(&frame{candidate: e}); !start.IsNull() {
			return start.Bits
		}
	}
	return now
}

// nextEdge returns the first time after now that is a whole number of spans from anchor.
func nextEdge(anchor, span, now int64) int64 {
	return now + span - ((now-anchor)%span+span)%span
}

// endExternally sends the batch if a time is beyond it.
func (w *window) endExternally(at int64) {
	if w.end == Never || at < w.end {
		return
	} else if w.count > 0 {
		w.flush()
	}
	w.dropOpen()
	w.machine().timers.cancel(&w.timer)
	w.end = nextEdge(w.end, w.Span, at)
}

// placeExternally returns an event as the window keeps it.
func (w *window) placeExternally(e *Event, at int64) *Event {
	if w.endExternally(at); w.end == Never {
		w.end = nextEdge(w.gridStart(e, at), w.Span, at)
	}
	if w.Timeout > 0 && !w.timer.isSet() {
		w.machine().set(&w.timer, w.machine().now+w.Timeout)
	}
	if w.Replace {
		e = e.copy()
		e.Values[w.Time.Index] = value.OfWhole(value.Long, w.end)
	}
	return e
}

// release passes an event on, and holds it if its expiry matters or a join may look for it.
func (w *window) release(e *Event) {
	if q := w.state.query; q.Expired || q.Join != nil {
		w.push(e.keep())
	}
	w.state.pass(w.slot, current, e)
}

// flush expires the batch before, and sends this one. After a timeout it stays open, to be sent again whole if it grows.
func (w *window) flush() {
	s, q := w.state, w.state.query
	for len(w.held) > 0 {
		if e := w.pop(); q.Expired {
			s.pass(w.slot, expired, e)
		}
	}
	if q.gathers {
		s.takeGathered()
	} else if w.count > 0 {
		w.reset()
	}
	for _, e := range w.open {
		w.release(e)
	}
	if w.count = 0; w.Timeout == 0 {
		w.dropOpen()
	}
	if w.Streaming {
		return // The event that follows is in the same chunk.
	}
	if s.cut(); !q.Expired && q.Join == nil {
		s.reset() // Nothing will read the totals again, and the key may now be forgotten.
	}
	s.send()
}

func (w *window) dropOpen() {
	w.machine().held -= len(w.open)
	w.open = nil
}

func (w *window) ringBatch() {
	if w.flush(); w.Time == nil && len(w.held) > 0 {
		w.machine().set(&w.timer, w.timer.at+w.Span)
	}
}
