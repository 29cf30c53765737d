package probe

import (
	"slices"
	"sync"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/host/unstable/api"
)

const (
	maxSpans       = 500
	samplesPerSpan = 3
)

// A tracer follows one input record. Tuples are not marked for it: each has the Origin of the record that it descends from.
type tracer struct {
	starts map[string]bool // The components whose next tuple will do.

	mu     sync.Mutex
	origin tuple.Origin
	began  time.Time
	spans  []*span
	trees  []*acker.Tree // A bolt that acks for itself may hold a tuple long after its step.
	cut    bool          // There were too many spans.
}

type span struct {
	api.Span
	place                     engine.Place
	sender                    int   // A task's ID.
	queued                    int   // Of those received, how many the bolt has yet to be given.
	lastStep                  int64 // That of the last one that it was given.
	delivered                 time.Time
	started, working, sending bool
}

func (t *tracer) watcher() *engine.Watcher {
	return &engine.Watcher{Emitted: t.emitted, Delivered: t.delivered, Sent: t.sent, Began: t.given, Finished: t.finished, Rejected: t.rejected}
}

func (t *tracer) follows(o tuple.Origin) bool {
	return o.Line == t.origin.Line && o.Source == t.origin.Source
}

// rows returns those of a batch's tuples that descend from the record.
func (t *tracer) rows(batch *tuple.Batch) (rows []int) {
	for row := 0; row < batch.Len() && t.spans != nil; row++ {
		if t.follows(batch.Origin(row)) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (t *tracer) since(at time.Time) float64 {
	return float64(at.Sub(t.began)) / float64(time.Millisecond)
}

// emitter returns the place in spans of the one that a task's emits belong to: the oldest at work, or else the latest.
func (t *tracer) emitter(by engine.Place) int {
	latest := -1
	for i, s := range t.spans {
		if s.place == by && s.working {
			return i
		} else if s.place == by && s.started {
			latest = i
		}
	}
	return latest
}

func (t *tracer) emitted(by engine.Place, stream component.Stream, batch tuple.Batch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The last tuple is chosen, because a bolt that combines tuples emits for the last.
	if origin := batch.Origin(batch.Len() - 1); t.spans == nil && t.starts[by.Component] && origin.Source != nil {
		t.origin, t.began = origin, time.Now()
		t.spans = []*span{{Span: api.Span{Parent: -1}, place: by, started: true}}
	}
	rows, at := t.rows(&batch), t.emitter(by)
	if len(rows) == 0 || at < 0 {
		return
	}
	s := t.spans[at]
	if s.Emitted, s.sending = s.Emitted+len(rows), true; !s.working && at > 0 { // It has held the tuple since its step.
		s.EndedMS = t.since(time.Now())
	}
	for _, row := range rows[:min(len(rows), samplesPerSpan-len(s.Samples))] {
		s.Samples = append(s.Samples, sample(by, stream, &batch, row))
	}
}

func (t *tracer) delivered(by, to engine.Place, batch tuple.Batch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows, parent := t.rows(&batch), t.emitter(by)
	if len(rows) == 0 || parent < 0 {
		return
	}
	at := slices.IndexFunc(t.spans, func(s *span) bool { return s.Parent == parent && s.place == to })
	if at < 0 && len(t.spans) == maxSpans {
		t.cut = true
		return
	} else if at < 0 {
		at, t.spans = len(t.spans), append(t.spans, &span{Span: api.Span{Parent: parent}, place: to, sender: by.ID, delivered: time.Now()})
	}
	t.spans[at].Received += len(rows)
	t.spans[at].queued += len(rows)
}

func (t *tracer) sent(by engine.Place) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.spans {
		s.sending = s.sending && s.place != by
	}
}

func (t *tracer) given(by engine.Place, batch tuple.Batch, stepsBefore int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, row := range t.rows(&batch) {
		s := t.receiver(by, batch.Sender)
		if s == nil {
			return
		}
		if now := time.Now(); !s.started {
			s.started, s.Batch, s.BeganMS = true, batch.Len(), t.since(now)
			s.QueuedMS = s.BeganMS - t.since(s.delivered)
		}
		s.queued, s.working, s.lastStep = max(0, s.queued-1), true, stepsBefore+int64(row)+1
		if tree := batch.Origin(row).Tree; tree != nil && len(t.trees) < maxSpans && !slices.Contains(t.trees, tree) {
			t.trees = append(t.trees, tree)
		}
	}
}

// receiver returns the span that is waiting for a tuple from a sender or, for one that is given again, the latest.
func (t *tracer) receiver(by engine.Place, sender int) (latest *span) {
	for _, s := range t.spans {
		if s.place == by && s.sender == sender && s.Parent >= 0 {
			if latest = s; s.queued > 0 {
				break
			}
		}
	}
	return latest
}

func (t *tracer) finished(by engine.Place, steps int64, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.spans {
		if s.place == by && s.working && s.lastStep <= steps {
			s.working, s.EndedMS = false, max(s.EndedMS, s.BeganMS, t.since(at))
		}
	}
}

func (t *tracer) rejected(by engine.Place, origin tuple.Origin, cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := t.emitter(by); at >= 0 && t.follows(origin) {
		t.spans[at].Error = cause
	}
}

func (t *tracer) result() (trace api.Trace, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	trace = api.Trace{Place: t.origin.String(), Finished: t.spans != nil && !t.cut && !slices.ContainsFunc(t.trees, (*acker.Tree).Waiting)}
	now := t.since(time.Now())
	for _, s := range t.spans {
		shown := s.Span
		if shown.Component, shown.Task = s.place.Component, s.place.Index; !s.started {
			shown.QueuedMS, shown.BeganMS = now-t.since(s.delivered), now
		}
		if s.working || s.queued > 0 {
			shown.EndedMS = now
		}
		trace.Finished = trace.Finished && !s.working && !s.sending && s.queued == 0
		trace.Spans, trace.TotalMS = append(trace.Spans, shown), max(trace.TotalMS, shown.EndedMS)
	}
	return trace, t.spans != nil
}
