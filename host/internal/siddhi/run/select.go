package run

import (
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/function"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// A selector makes rows of the events of a chunk: those that leave a window together, or that one probe finds.
type selector struct {
	items, groupBy, arguments []expression
	atEnd                     []expression // By item, those that wait for the end of a gathered batch, and otherwise nil.
	having                    condition
	expiry                    function.Expiry

	grouped   bool // It has totals or "group by".
	forever   bool // One of the totals is never emptied.
	remembers bool // Groups keep their recent events.
	gathers   bool // A batch window need not hold its events.

	rows    []row
	sealed  int // The rows of chunks that have ended.
	chunk   int64
	values  []value.Value
	causes  []Cause
	events  []*Event
	emptied []*group
	key     value.Coder
}

type row struct {
	Event
	group *group
	// An alert's events are in one of these.
	causes []Cause
	recent []*Event
}

func (q *query) compileSelect() {
	m := q.machine
	q.items, q.groupBy, q.having, q.chunk = m.expressions(q.Items), m.expressions(q.GroupBy), m.condition(q.Having), 1
	readsClock := slices.ContainsFunc(q.Items, (*check.Expr).ReadsClock) || q.Having.ReadsClock() || q.Sources[0].After.ReadsClock()
	for _, total := range q.Totals {
		q.arguments, q.forever = append(q.arguments, m.expression(total.Argument)), q.forever || total.Forever
		readsClock = readsClock || total.Argument.ReadsClock()
	}
	q.grouped = len(q.Totals)+len(q.GroupBy) > 0
	switch w := q.Sources[0].Window; {
	case q.Join != nil:
		q.expiry = function.InAnyOrder
	case w.Kind != 0:
		if expires := w.Kind == check.Sliding || q.Expired; expires && readsClock {
			q.expiry = function.InAnyOrder // What leaves may not be what came.
		} else if expires {
			q.expiry = function.InOrder
		}
		q.remembers = q.Alert != nil && len(q.Totals) > 0
		q.gathers = len(q.Totals) > 0 && q.expiry == function.Never && !w.Streaming && w.Timeout == 0 && !readsClock
	}
	if q.gathers && q.Having == nil {
		q.putOffTotals()
	}
}

// putOffTotals spares a batch the running values that nothing reads. Each of unionSet's costs as much as the whole set.
func (q *query) putOffTotals() {
	q.atEnd = make([]expression, len(q.items))
	for i, item := range q.Items {
		if item.ReadsNoEvent() {
			q.atEnd[i], q.items[i] = q.items[i], func(*frame) value.Value { return value.Value{} }
		}
	}
}

// take adds an event, a pair or a match to the chunk.
func (s *state) take(k kind, f *frame) {
	q := s.query
	if f.group = nil; q.grouped {
		f.group = s.group(f)
		s.count(f.group, k, f)
	}
	if k == current && !q.Current || k == expired && !q.Expired || !q.mayMakeRow() {
		return
	}
	start := len(q.values)
	for _, item := range q.items {
		q.values = append(q.values, item(f))
	}
	switch f.row = slices.Clip(q.values[start:]); {
	case !q.having(f):
	case q.gathers:
		s.gather(f.group, f.at, f.row)
	case f.group != nil && f.group.chunk == q.chunk:
		earlier := &q.rows[f.group.row]
		copy(earlier.Values, f.row)
		q.describe(earlier, f)
	default:
		if f.group != nil {
			f.group.chunk, f.group.row = q.chunk, len(q.rows)
		}
		q.rows = append(q.rows, row{Event: Event{Values: f.row}})
		q.describe(&q.rows[len(q.rows)-1], f)
		return
	}
	q.values = q.values[:start]
}

func (q *query) mayMakeRow() bool {
	m := q.machine
	if m.rows++; m.rows == maxRows+1 {
		m.Listener.Failed(q.Query, fmt.Errorf("one event or timer has led to over %d rows; the rest are dropped", maxRows))
	}
	return m.rows <= maxRows
}

func (q *query) describe(r *row, f *frame) {
	if r.At, r.group, r.recent = f.at, f.group, nil; q.Alert == nil {
		return
	} else if q.remembers && len(f.group.recent) > 0 {
		r.recent, r.causes = f.group.recent, nil
		return
	}
	start := len(q.causes)
	if q.Join == nil && q.Pattern == nil {
		q.causes = append(q.causes, Cause{q.Sources[0], f.candidate})
	}
	for slot := range f.newest {
		events := f.of(slot)
		for _, e := range events[max(0, len(events)-maxCauses):] {
			q.causes = append(q.causes, Cause{q.Sources[slot], e})
		}
	}
	r.causes = q.causes[start:]
}

// cut ends a chunk.
func (s *state) cut() {
	q := s.query
	if len(q.emptied) > 0 {
		s.removeEmptied()
	}
	if len(q.rows) == q.sealed {
		return
	}
	rows := q.rows[q.sealed:]
	if q.OrderBy != nil {
		slices.SortStableFunc(rows, q.compareRows)
	}
	if q.Offset > 0 {
		rows = slices.Delete(rows, 0, min(q.Offset, len(rows)))
	}
	if q.Limit >= 0 {
		rows = rows[:min(q.Limit, len(rows))]
	}
	q.sealed += len(rows)
	q.rows, q.chunk = q.rows[:q.sealed], q.chunk+1
}

func (q *query) compareRows(a, b row) int {
	for _, by := range q.OrderBy {
		x, y := a.Values[by.Item], b.Values[by.Item]
		if by.Descending && !x.IsNull() && !y.IsNull() {
			x, y = y, x
		}
		if order := value.Compare(x, y); order != 0 {
			return order
		}
	}
	return 0
}

// send ends the chunk, and delivers all the rows that wait as one.
func (s *state) send() {
	q, m := s.query, s.query.machine
	if s.cut(); len(q.values) == 0 && len(q.rows) == 0 {
		return
	}
	for i := range q.rows {
		r := &q.rows[i]
		r.Values = r.Values[:len(q.Into.Types)]
		if q.events = append(q.events, &r.Event); !q.Into.Inner {
			m.Listener.Row(q.Query, &r.Event)
		}
		if q.Alert != nil {
			s.alert(r)
		}
	}
	if !q.Into.Inner {
		m.deliver(q.Into, q.events)
	} else if inner := s.home.block.inner[q.Into]; inner != nil {
		inner.give(s.home, q.events)
	}
	q.rows, q.values, q.causes, q.events, q.sealed = reuse(q.rows), reuse(q.values), reuse(q.causes), reuse(q.events), 0
}

// reuse empties a buffer, and lets go of one that a large chunk has grown.
func reuse[T any](buffer []T) []T {
	if cap(buffer) > 1<<14 {
		return nil
	}
	return buffer[:0]
}
