package window

import "time"

// Edges places windows of one length in time. They are counted from the epoch on the clocks of a zone,
// so a day starts at its midnight.
type Edges struct {
	length, slide int64
	zone          *time.Location
}

// Start returns the start of the last window that holds at. Both are in epoch milliseconds.
func (e Edges) Start(at int64) int64 {
	onClock, offset := e.lastOnClock(at)
	return e.instant(onClock, offset)
}

// holding appends the windows that hold at, the earliest first.
func (e Edges) holding(dst []span, at int64) []span {
	first, last, offset := e.around(at)
	for start := first; start <= last; start += e.slide {
		dst = append(dst, e.window(start, offset))
	}
	return dst
}

// around returns the starts of the first and last windows that hold at, on the zone's clocks, and how far ahead those are.
func (e Edges) around(at int64) (first, last, offset int64) {
	last, offset = e.lastOnClock(at)
	if e.slide == e.length {
		return last, last, offset
	}
	return last - (e.length-1-(at+offset-last))/e.slide*e.slide, last, offset
}

func (e Edges) window(start, offset int64) span {
	return span{e.instant(start, offset), e.end(start+e.length, offset)}
}

// end returns when the clocks last pass from before onClock to it or beyond, so that no tuple outlasts its window.
func (e Edges) end(onClock, offset int64) int64 {
	if !e.followsClock() {
		return onClock - offset
	}
	const day = 24 * 60 * 60 * 1000
	before, after := e.offsetAt(onClock-day), e.offsetAt(onClock+day)
	if e.offsetAt(onClock-after-1) == after {
		return onClock - after
	}
	return onClock - before
}

func (e Edges) offsetAt(at int64) int64 {
	if e.zone == nil {
		return 0
	}
	_, seconds := time.UnixMilli(at).In(e.zone).Zone()
	return 1000 * int64(seconds)
}

func (e Edges) lastOnClock(at int64) (start, offset int64) {
	offset = e.offsetAt(at)
	return floorDiv(at+offset, e.slide) * e.slide, offset
}

// followsClock is false for short windows, so an hour that the clocks repeat makes two of them.
func (e Edges) followsClock() bool { return e.zone != nil && e.slide > time.Hour.Milliseconds() }

func (e Edges) instant(onClock, offset int64) int64 {
	if !e.followsClock() {
		return onClock - offset
	}
	// The clocks may have changed since a longer window began.
	c := time.UnixMilli(onClock).UTC()
	return time.Date(c.Year(), c.Month(), c.Day(), c.Hour(), c.Minute(), c.Second(), c.Nanosecond(), e.zone).UnixMilli()
}

func floorDiv(a, b int64) int64 {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}
