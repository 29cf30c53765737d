package join

import (
	"github.com/topohost/topohost/host/internal/window"
)

// slots is how many timers a bucket of an interval join may set for its unmatched tuples.
// Each reads the whole bucket, so there cannot be one for every tuple.
const slots = 16

// A schedule cuts time into buckets, which a key's tuples are stored by, and says when each
// is done with. A bucket is a window, or else as long as the interval.
type schedule struct {
	edges  window.Edges
	reach  int64 // The interval, or 0 for windows.
	slot   int64
	radius int   // How many buckets on each side of a tuple's own can hold part of a combination with it.
	linger int64 // How long a bucket is needed after its end.
}

func newSchedule(d *definition) schedule {
	if d.within == 0 {
		return schedule{edges: window.Tumbling(d.window, d.Parser.Zone)}
	}
	reach := d.within.Milliseconds()
	s := schedule{edges: window.Tumbling(d.within, nil), reach: reach, slot: (reach + slots - 1) / slots, radius: min(2, len(d.sides)-1)}
	// The next bucket's tuples look here until the last of them is settled.
	if s.linger = 2*reach + s.slot; d.kind == inner {
		s.linger = int64(s.radius) * reach
	}
	return s
}

// isLate reports whether a tuple could have matched one that has been settled or freed.
func (s *schedule) isLate(at, now int64) bool {
	if s.reach > 0 {
		return at < now
	}
	return s.edges.End(at) <= now
}

// closedAt returns when the bucket that holds at is no longer needed.
func (s *schedule) closedAt(at int64) int64 { return s.edges.End(at) + s.linger }

// settledAt returns a tuple's slot in an interval join, and when the tuples of that slot can have no more matches.
func (s *schedule) settledAt(at int64) (slot, due int64) {
	start := s.edges.Start(at)
	slot = (at - start) / s.slot
	return slot, start + (slot+1)*s.slot + s.reach
}

// near reports whether any time from earliest to latest may be joined with at.
func (s *schedule) near(at, earliest, latest int64) bool {
	return s.reach == 0 || earliest <= at+s.reach && latest >= at-s.reach
}

// horizon returns the earliest time of a tuple that can still be emitted.
func (s *schedule) horizon(now int64) int64 {
	if s.reach == 0 {
		return s.edges.Start(now)
	}
	return now - max(int64(s.radius)*s.reach, s.reach+s.slot)
}
