package run

import (
	"errors"

	"github.com/topohost/topohost/host/internal/siddhi/check"
)

// A window is one of any kind. What it holds has been passed on as current, and is yet to expire.
type window struct {
	*side
	state *state
	slot  int
	held  []*Event
	index map[uint64][]*Event // Of held, for a join on equal values.
	timer timer
	batch
}

var errNoTime = errors.New("the attribute that its window takes the time from is null")

func (w *window) machine() *Machine { return w.state.query.machine }

func (w *window) add(e *Event) {
	now := w.machine().now
	if w.time != nil {
		at := w.time(&frame{candidate: e})
		if now = at.Bits; at.IsNull() {
			w.machine().Listener.Failed(w.state.query.Query, errNoTime)
			return
		}
	}
	switch {
	case w.Kind == check.Batch:
		w.addToBatch(e, now)
	case w.Length == 0:
		w.state.pass(w.slot, current, e)
		if w.state.query.Expired {
			w.state.pass(w.slot, expired, e)
		}
		w.reset()
	default:
		if w.expireUpTo(now); int64(len(w.held)) == w.Length {
			w.state.pass(w.slot, expired, w.pop())
		}
		w.push(e.keep())
		w.state.pass(w.slot, current, e)
		w.awaitOldest()
	}
}

func (w *window) timeOf(e *Event) int64 {
	if w.Time != nil {
		return e.Values[w.Time.Index].Bits
	}
	return e.At
}

func (w *window) expireUpTo(now int64) {
	for w.Span >= 0 && len(w.held) > 0 && now-w.timeOf(w.held[0]) >= w.Span {
		w.state.pass(w.slot, expired, w.pop())
	}
}

func (w *window) awaitOldest() {
	if w.Span >= 0 && w.Time == nil && len(w.held) > 0 && !w.timer.isSet() {
		w.machine().set(&w.timer, w.held[0].At+w.Span)
	}
}

func (w *window) ring() {
	if w.Kind == check.Batch {
		w.ringBatch()
	} else {
		w.expireUpTo(w.machine().now)
		w.awaitOldest()
	}
	w.state.send()
	w.state.home.touch()
}

// reset empties the totals. A side of a join that does not probe has no say in them.
func (w *window) reset() {
	if join := w.state.query.Join; join == nil || join.Probes[w.slot] {
		w.state.reset()
	}
}

// key returns where an event is filed, if it is.
func (w *window) key(e *Event) (sum uint64, filed bool) {
	q := w.state.query
	if q.Join == nil || !q.Join.Probes[1-w.slot] || !q.sides[1-w.slot].on.indexed() {
		return 0, false
	}
	q.pair[w.slot] = e
	return hash(q.sides[1-w.slot].on.held, &q.frame)
}

func (w *window) push(e *Event) {
	w.held = append(w.held, e)
	w.machine().held++
	if key, filed := w.key(e); filed {
		if w.index == nil {
			w.index = map[uint64][]*Event{}
		}
		w.index[key] = append(w.index[key], e)
	}
}

func (w *window) pop() *Event {
	e := w.held[0]
	w.held[0], w.held = nil, w.held[1:]
	w.machine().held--
	if key, filed := w.key(e); filed && len(w.index[key]) > 1 {
		w.index[key][0], w.index[key] = nil, w.index[key][1:]
	} else if filed {
		delete(w.index, key)
	}
	return e
}

// find returns the events that may meet a condition, oldest first.
func (w *window) find(on *lookup, f *frame) []*Event {
	if !on.indexed() {
		return w.held
	} else if key, ok := hash(on.new, f); ok {
		return w.index[key]
	}
	return nil
}

func (w *window) idle() bool { return len(w.held) == 0 && w.count == 0 && w.end == Never }

func (w *window) close() {
	w.machine().held -= len(w.held) + len(w.open)
	w.machine().timers.cancel(&w.timer)
}
