package watermark

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// kept is how many of a split's last records say how far it has got. Fewer than half of them cannot mislead.
const kept = 8

// leap is the longest step forward that a single record is believed for, in milliseconds.
const leap = 7 * 24 * 3600 * 1000

// live is how near to the clock a record's time is if that bears it out, in milliseconds.
const live = 10 * 60 * 1000

type sighting struct{ line, at int64 }

// Sightings are the times of the last records that one task has had from each split. The zero value is empty.
type Sightings struct {
	bySplit  map[*tuple.Source]*tail
	source   *tuple.Source
	tail     *tail // That of source.
	count    int64
	earliest int64
}

// Empty reports whether nothing has been added.
func (s *Sightings) Empty() bool { return s.tail == nil }

// Add notes a tuple's time. Tuples with no origin, such as those from timers, count as one split.
func (s *Sightings) Add(origin tuple.Origin, at int64) {
	if s.tail == nil || at < s.earliest {
		s.earliest = at
	}
	if s.tail == nil || origin.Source != s.source {
		if s.bySplit == nil {
			s.bySplit = map[*tuple.Source]*tail{}
		}
		if s.source, s.tail = origin.Source, s.bySplit[origin.Source]; s.tail == nil {
			s.tail = new(tail)
			s.bySplit[s.source] = s.tail
		}
	}
	if origin.Source == nil || origin.Line == 0 {
		s.count++
		origin.Line, s.tail.unnumbered = s.count, true
	}
	s.tail.add(sighting{origin.Line, at})
}

// A tail is the last records of a split, in the split's order, whatever order they came in.
type tail struct {
	records [kept]sighting
	len     int
	// unnumbered says that the order is that of arrival at one task.
	unnumbered bool
}

// merge adds another task's records of the same split.
func (t *tail) merge(other *tail) {
	for _, record := range other.records[:other.len] {
		if other.unnumbered {
			record.line = record.at
		}
		t.add(record)
	}
}

func (t *tail) add(s sighting) {
	i := t.len
	for i > 0 && t.records[i-1].line > s.line {
		i--
	}
	switch {
	case i > 0 && t.records[i-1].line == s.line: // One record has become several tuples.
		t.records[i-1].at = max(t.records[i-1].at, s.at)
	case t.len < kept:
		copy(t.records[i+1:], t.records[i:])
		t.records[i], t.len = s, t.len+1
	case i > 0:
		copy(t.records[:], t.records[1:i])
		t.records[i-1] = s
	}
}

func (t *tail) times() (times []int64) {
	for _, record := range t.records[:t.len] {
		times = append(times, record.at)
	}
	return times
}

// believed returns the latest of times that can be reached from their middle without a leap.
func believed(times []int64) int64 {
	if len(times) == 0 {
		return component.Never
	}
	sorted := slices.Sorted(slices.Values(times))
	i := (len(sorted) - 1) / 2
	for i+1 < len(sorted) && sorted[i+1]-sorted[i] <= leap {
		i++
	}
	return sorted[i]
}

// areLive reports whether the clock bears out all of times. Else the first event of a stream, and those after a long pause, would wait for more.
func areLive(times []int64, now int64) bool {
	return slices.Min(times) >= now-live && slices.Max(times) <= now+live
}

// followedBy returns the last of earlier and later.
func followedBy(earlier, later []int64) []int64 {
	both := slices.Concat(earlier, later)
	return both[max(0, len(both)-kept):]
}
