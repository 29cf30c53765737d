package redis

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// An entryID orders the entries of a stream.
type entryID struct{ milliseconds, sequence uint64 }

var lastID = entryID{math.MaxUint64, math.MaxUint64}

func parseID(text string) (id entryID, ok bool) {
	left, right, _ := strings.Cut(text, "-")
	milliseconds, leftErr := strconv.ParseUint(left, 10, 64)
	sequence, rightErr := strconv.ParseUint(right, 10, 64)
	return entryID{milliseconds, sequence}, leftErr == nil && rightErr == nil
}

func (id entryID) String() string { return fmt.Sprintf("%d-%d", id.milliseconds, id.sequence) }

func (id entryID) before(other entryID) bool {
	return cmp.Or(cmp.Compare(id.milliseconds, other.milliseconds), cmp.Compare(id.sequence, other.sequence)) < 0
}

// previous stops at 0-0, which no entry has.
func (id entryID) previous() entryID {
	if id.sequence == 0 && id.milliseconds > 0 {
		return entryID{id.milliseconds - 1, math.MaxUint64}
	}
	return entryID{id.milliseconds, max(id.sequence, 1) - 1}
}

// A summary is what Redis says of a stream. The zero summary is of one that does not exist.
type summary struct {
	first, last   entryID // first is 0-0 if it is empty. last may have been removed.
	length, added int64
}

// What a position may have in place of a count.
const (
	// uncounted is for one that began in the middle of its stream, until it has reached the end.
	uncounted = -1
	// unstarted is for one that has read nothing, and so can have missed nothing.
	unstarted = -2
)

// A position is how far a stream has been read.
type position struct {
	after entryID
	// passed is how many of the entries ever added have been read or missed. IDs have gaps, so only this shows a loss.
	passed int64
}

// A loss is entries that were removed before they were read.
type loss struct {
	count   int64
	unknown bool // There may have been some.
}

// advance moves past n entries that end with last, and were all that a stream had between the position and that.
func (p *position) advance(s summary, n int, last entryID) (lost loss) {
	if s.last.before(p.after) { // It has been deleted, or the start is in the future.
		if s == (summary{}) && p.passed != unstarted {
			p.passed = 0
		}
		return loss{}
	}
	removed := s.added - s.length
	if allRemoved := s.length == 0 || p.after.before(s.first); allRemoved {
		if s.added < p.passed+int64(n) { // It has been deleted and made again.
			p.passed, lost.unknown = 0, true
		}
		if p.passed >= 0 {
			lost.count = max(0, removed-p.passed)
		}
		lost.unknown = lost.unknown || p.passed == uncounted
		p.passed = max(p.passed, removed)
	}
	if n > 0 {
		if p.after = last; p.passed >= 0 {
			p.passed += int64(n)
		} else {
			p.passed = uncounted
		}
	}
	if n == 0 || last == s.last {
		if p.passed >= 0 {
			lost.count += max(0, s.added-p.passed)
		}
		p.after, p.passed = s.last, s.added
	}
	return lost
}
