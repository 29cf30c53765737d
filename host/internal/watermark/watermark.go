// Package watermark decides how far event time has got for one bolt.
//
// Spouts do not know their records' times, which may be parsed several bolts later. So the
// bolt's tasks note the times that they see from each split, and a Tracker puts their notes
// together at each checkpoint. Every record that was read before a checkpoint has reached the
// bolt by then, whichever way it took, so tuples that overtake each other are never late.
package watermark

import (
	"math"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A Record is what is stored of a Tracker. On one host splits are not in it, so any number of tasks can resume from it.
type Record struct {
	Field     string  `msgpack:"field"`
	Watermark int64   `msgpack:"watermark"`
	Slowest   int64   `msgpack:"slowest"`  // The time of the slowest split that is waited for.
	Furthest  int64   `msgpack:"furthest"` // The latest that any split had when it was read to its end.
	Recent    []int64 `msgpack:"recent"`   // The times of the last records of all splits together.
	// Followed is only for a cluster, whose every change of hosts would otherwise hold the watermark until splits are idle.
	Followed []SplitRecord `msgpack:"followed,omitempty"`
}

// A Report is how the input stood at a checkpoint.
type Report struct {
	Now       time.Time
	Sightings []Sightings
	// Unread are the splits with input waiting; nil stands for some that are not known yet.
	Unread []*tuple.Source
	// Behind are splits that may have input waiting. One that the bolt has never had a tuple from is not waited for.
	Behind []*tuple.Source
	// Expected are splits that are waited for at the start, until they send something or are idle.
	Expected []*tuple.Source
	// Stale is how long before Now the spouts last looked for input. A split may have had some since.
	Stale time.Duration
	// Led says that the bolt also follows earlier bolts, which have got to Leaders. Idle splits do not keep it from them.
	Led     bool
	Leaders int64
	// Paused says that the spouts have been kept from reading since the last report, so their silence is no idleness.
	Paused bool
	// Ended says that the input of a run under --once is over.
	Ended bool
}

// A Tracker follows the splits of one bolt.
type Tracker struct {
	Record
	// Disbelieved is a time that a split has leapt to in the future, or 0.
	Disbelieved int64

	timing  component.Timing
	splits  map[*tuple.Source]*split // Those that are not idle.
	started time.Time
	settled bool // The time that splits have to be heard from at the start is over.
	// resumed holds the place of the slowest split of the run before, until that has had time to be heard from.
	resumed int64
	// earliest is the least time that this run has seen.
	earliest int64
}

type split struct {
	times []int64 // Of its last records.
	time  int64
	// vouched stands in for its time in Furthest, if its own records are too few to make a leap.
	vouched int64
	heard   time.Time
}

// NewTracker resumes from stored, unless that is for another field.
func NewTracker(timing component.Timing, stored Record, now time.Time) *Tracker {
	t := &Tracker{Record: stored, timing: timing, splits: map[*tuple.Source]*split{}, started: now, resumed: math.MaxInt64}
	t.earliest = math.MaxInt64
	if stored.Field != timing.Field {
		t.Record = Record{Field: timing.Field, Watermark: component.Never, Slowest: component.Never, Furthest: component.Never}
	} else if stored.Slowest != component.Never && stored.Slowest < stored.Furthest {
		t.resumed = stored.Slowest
	}
	return t
}

// Follow takes in a report. It returns the watermark that the splits allow, which may be
// behind the present one, and when to report again even if nothing happens, or the zero time.
func (t *Tracker) Follow(r Report) (allowed int64, again time.Time) {
	t.hear(r)
	if r.Paused {
		if r.Stale = 0; !t.settled {
			t.started = r.Now
		}
	}
	slowest, known, looked := int64(math.MaxInt64), true, r.Now.Add(-r.Stale)
	waitUntil := func(idleAt time.Time) {
		if again.IsZero() || idleAt.Before(again) {
			again = idleAt
		}
	}
	unread := map[*tuple.Source]bool{}
	for _, source := range slices.Concat(r.Unread, r.Behind) {
		unread[source] = source != nil
	}
	for _, source := range r.Unread {
		known = known && source != nil && t.splits[source] != nil && !t.timing.Patient
	}
	for source, s := range t.splits {
		if unread[source] || r.Paused {
			s.heard = r.Now
		}
		if !unread[source] || r.Ended {
			t.Furthest = max(t.Furthest, s.time, s.vouched)
		}
		if idleAt := s.heard.Add(t.timing.Idle); r.Ended || !looked.Before(idleAt) {
			delete(t.splits, source)
		} else {
			slowest = min(slowest, s.time)
			waitUntil(idleAt)
		}
	}
	if idleAt := t.started.Add(t.timing.Idle); !r.Ended && looked.Before(idleAt) {
		slowest = min(slowest, t.resumed)
		known = known && !slices.ContainsFunc(r.Expected, func(source *tuple.Source) bool { return source == nil || t.splits[source] == nil })
		waitUntil(idleAt)
	} else {
		t.settled = true
	}
	if slowest == math.MaxInt64 && r.Led {
		slowest = max(t.Furthest, r.Leaders)
	} else if slowest == math.MaxInt64 {
		slowest = t.Furthest
	}
	if t.Slowest = slowest; slowest == component.Never || !known && !r.Ended {
		return component.Never, again
	}
	return slowest - t.timing.Lateness.Milliseconds(), again
}

// hear works out the time of each split that has sent something.
func (t *Tracker) hear(r Report) {
	tails := map[*tuple.Source]*tail{}
	for _, sightings := range r.Sightings {
		if !sightings.Empty() {
			t.earliest = min(t.earliest, sightings.earliest)
		}
		for source, part := range sightings.bySplit {
			if tails[source] == nil {
				tails[source] = new(tail)
			}
			tails[source].merge(part)
		}
	}
	var news []int64
	for source, tail := range tails {
		if t.splits[source] == nil {
			t.splits[source] = new(split)
		}
		s := t.splits[source]
		s.times, s.heard, news = followedBy(s.times, tail.times()), r.Now, append(news, tail.times()...)
	}
	vouched := t.vouch(news)
	// However many records say so, a clock is wrong if it leaps past today. Input that starts in the future has not leapt.
	limit := max(t.Furthest, r.Now.UnixMilli()) + leap
	if t.Furthest == component.Never && t.earliest > limit {
		limit = math.MaxInt64
	}
	for source, tail := range tails {
		s := t.splits[source]
		if s.time, s.vouched = believed(s.times), component.Never; len(s.times) <= kept/2 && s.time > vouched+leap {
			s.time, s.vouched = component.Never, vouched
		}
		if times := tail.times(); areLive(times, r.Now.UnixMilli()) {
			s.time = max(s.time, slices.Max(times))
		}
		if at := max(s.time, s.vouched); at > limit {
			t.Disbelieved, s.time, s.vouched = at, t.Furthest, component.Never
		}
	}
}

// vouch returns the time that all splits together bear out, for one with too few records to do so itself.
func (t *Tracker) vouch(news []int64) int64 {
	slices.Sort(news)
	all := slices.Concat(t.Recent, news)
	vouched := believed(all)
	if t.Recent = followedBy(t.Recent, news); len(news) > kept {
		t.Recent = slices.Repeat([]int64{vouched}, kept)
	}
	if len(all) < 2 {
		return component.Never
	}
	return max(vouched, t.Furthest)
}
