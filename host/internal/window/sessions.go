package window

import (
	"cmp"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// sessions end a gap after their last tuple. Time is cut into cells as long as the gap, so the tuples of a cell are
// all in one session, and the cells of a session are adjacent. Finding a tuple's neighbours then takes
// three look-ups, however many sessions its key has open. A session's ID is the time of one of its tuples.
type sessions struct {
	*bolt
	gap int64

	other   head
	near    []neighbour
	cellKey []byte
}

type neighbour struct {
	span
	id, tuples int64
}

// file takes a tuple from behind the watermark only into an open session, so that no session overlaps one that has closed.
func (s *sessions) file(key []byte, row int, at int64) bool {
	open := func(n neighbour) bool { return n.start <= at && n.end > s.now }
	if at < s.now && !slices.ContainsFunc(s.neighbours(key, span{at, at + s.gap}), open) {
		return false
	}
	s.filed.add(key, row)
	return true
}

func (s *sessions) settle() {
	for n := range s.filed.Len() {
		s.rows = s.filed.items(s.rows[:0], n)
		slices.SortFunc(s.rows, func(a, b int32) int { return cmp.Or(cmp.Compare(s.times[a], s.times[b]), cmp.Compare(a, b)) })
		start := 0
		for i, row := range s.rows {
			if i+1 == len(s.rows) || s.times[s.rows[i+1]]-s.times[row] >= s.gap {
				s.join(s.filed.Key(n), s.rows[start:i+1])
				start = i + 1
			}
		}
	}
}

// join makes one session of rows, which have no gap, and all the sessions that they touch.
// The largest takes in the others, so a tuple is seldom moved.
func (s *sessions) join(owner []byte, rows []int32) {
	all := span{s.times[rows[0]], s.times[rows[len(rows)-1]] + s.gap}
	near, h, id := s.neighbours(owner, all), &s.head, all.start
	if len(near) > 0 {
		id = slices.MaxFunc(near, func(a, b neighbour) int { return cmp.Compare(a.tuples, b.tuples) }).id
	}
	s.load(h, owner, id)
	for _, n := range near {
		if all = (span{min(all.start, n.start), max(all.end, n.end)}); n.id != id {
			s.load(&s.other, owner, n.id)
			h.summary, s.spare = s.contents.Merge(s.spare[:0], s.stored(h), s.stored(&s.other)), h.summary
			h.tuples += n.tuples
			s.free(&s.other)
		}
	}
	var encoded [9]byte
	value := tuple.AppendInt(encoded[:0], id)
	first, last := s.cells(all)
	if len(near) == 0 {
		s.timed.SetTimer(component.Timer{At: all.end, Key: h.key})
		s.mark(owner, first, last, value)
	} else {
		markedFirst, markedLast := s.cells(h.span)
		s.mark(owner, first, markedFirst-1, value)
		s.mark(owner, markedLast+1, last, value)
	}
	h.span = all
	s.add(h, rows)
	s.save(h)
}

// neighbours returns the sessions that overlap a span.
func (s *sessions) neighbours(owner []byte, of span) []neighbour {
	s.near = s.near[:0]
	first, last := s.cells(of)
	for cell := first - 1; cell <= last+1; cell++ {
		value := tuple.NewReader(s.store.get(s.cell(owner, cell)))
		if value.Len() == 0 {
			continue
		}
		id := NextInt(&value)
		if s.load(&s.other, owner, id); s.other.start < of.end && of.start < s.other.end {
			s.near = append(s.near, neighbour{s.other.span, id, s.other.tuples})
		}
		_, itsLast := s.cells(s.other.span)
		cell = max(cell, itsLast)
	}
	return s.near
}

// cells returns the first and the last cell with tuples of a session.
func (s *sessions) cells(of span) (first, last int64) {
	return floorDiv(of.start, s.gap), floorDiv(of.end, s.gap) - 1
}

func (s *sessions) cell(owner []byte, cell int64) []byte {
	s.cellKey = appendID(append(s.cellKey[:0], owner...), cellTag, cell)
	return s.cellKey
}

func (s *sessions) mark(owner []byte, first, last int64, value []byte) {
	for cell := first; cell <= last; cell++ {
		s.store.set(s.cell(owner, cell), value)
	}
}

// forget frees the cells of a session that has closed.
func (s *sessions) forget(owner []byte, session span) {
	first, last := s.cells(session)
	s.mark(owner, first, last, nil)
}
