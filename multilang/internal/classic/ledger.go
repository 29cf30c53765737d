package classic

import (
	"cmp"
	"slices"
	"time"

	"github.com/topohost/topohost/host/tuple"
)

// A ledger holds the tuples that a bolt has been sent and has neither acked nor failed. Their ids count from 1.
type ledger struct {
	deliveries []*delivery // In order. Settled ones are removed lazily.
	settled    int         // How many of those are.
	lastID     int64
	bytes      int
	// forgotten is the highest id that was dropped unsettled. An ack up to it may be late, and not a second one.
	forgotten int64
}

// A delivery is tuples that were sent together.
type delivery struct {
	parcel
	firstID int64
	at      time.Time
	done    []bool
	left    int
}

// An entry is one unsettled tuple. The zero entry is none.
type entry struct {
	*delivery
	row int
}

func (e entry) id() int64          { return e.firstID + int64(e.row) }
func (e entry) alone() tuple.Batch { return e.in.Slice(e.row, e.row+1) }

func (l *ledger) add(p parcel, now time.Time) *delivery {
	n := p.in.Len()
	d := &delivery{parcel: p, firstID: l.lastID + 1, at: now, done: make([]bool, n), left: n}
	l.deliveries, l.lastID, l.bytes = append(l.deliveries, d), l.lastID+int64(n), l.bytes+d.size()
	return d
}

func (d *delivery) size() int {
	const overhead = 256
	return d.in.Size() + overhead
}

func (l *ledger) find(id int64) (e entry, found bool) {
	i, exact := slices.BinarySearchFunc(l.deliveries, id, func(d *delivery, id int64) int { return cmp.Compare(d.firstID, id) })
	if !exact {
		i--
	}
	if i < 0 {
		return e, false
	}
	d := l.deliveries[i]
	if row := id - d.firstID; row < int64(len(d.done)) && !d.done[row] {
		return entry{d, int(row)}, true
	}
	return e, false
}

// settle takes a tuple off the ledger. The entry must not be used afterwards.
func (l *ledger) settle(e entry) {
	e.done[e.row] = true
	if e.left--; e.left == 0 {
		l.bytes -= e.size()
		l.settled++
		e.in, e.done = tuple.Batch{}, nil
	}
}

// tidy is apart from settle so that entries can be settled during each.
func (l *ledger) tidy() {
	if 2*l.settled > len(l.deliveries) {
		l.deliveries, l.settled = slices.DeleteFunc(l.deliveries, func(d *delivery) bool { return d.left == 0 }), 0
	}
}

// each yields the unsettled tuples, oldest first.
func (l *ledger) each(yield func(entry) bool) {
	for _, d := range l.deliveries {
		for row := 0; row < len(d.done); row++ {
			if !d.done[row] && !yield(entry{d, row}) {
				return
			}
		}
	}
}

// forget drops tuples up to lastID that no tree waits for: those held for longer than a time, and more while there are over mostBytes.
func (l *ledger) forget(lastID int64, now time.Time, longest time.Duration, mostBytes int) {
	for e := range l.each {
		if e.id() > lastID || now.Sub(e.at) <= longest && l.bytes <= mostBytes {
			return
		}
		tree := e.in.Edge(e.row).Tree
		// The tree's owner may be waiting for the room that this tuple takes.
		if tree.Expire(now); !tree.Waiting() {
			l.forgotten = max(l.forgotten, e.id())
			l.settle(e)
		}
	}
}
