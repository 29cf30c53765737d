package store

import (
	"container/heap"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/bytemap"
)

// Timers is one task's queue of timers. The earliest are in memory, and the others on disk or on their way there.
type Timers struct {
	store  *Store
	prefix []byte
	owns   func(tuple.Key) bool
	room   int // For timers in memory.

	// near has all the timers before horizon. If complete, there are no others.
	near     timerHeap
	isNear   map[timer]struct{}
	horizon  timer
	complete bool
	shedAt   int
	fired    timer // The latest. The disk may still have it, so the horizon stays after it.

	// far has the other timers that may not be on disk yet. The first farCut of them have been cut.
	far    []timer
	farCut int

	changes *bytemap.Map
	buffer  []byte
}

// A timer is stored as its time, in eight bytes that sort, and then its key.
type timer string

const timeBytes = 8

func appendTimer(dst []byte, t component.Timer) []byte {
	return append(binary.BigEndian.AppendUint64(dst, uint64(t.At^math.MinInt64)), t.Key...)
}

func (t timer) at() int64 {
	return int64(binary.BigEndian.Uint64([]byte(t[:timeBytes]))) ^ math.MinInt64
}

func (t timer) decode() component.Timer {
	return component.Timer{At: t.at(), Key: []byte(t[timeBytes:])}
}

// Timers returns the task's timers, which are those of its component whose keys it owns.
func (w *Writer) Timers(owns func(tuple.Key) bool) *Timers {
	const cacheBytesEach, fewest = 1024, 4
	room := max(fewest, w.state.cacheBytes/cacheBytesEach)
	w.timers = &Timers{
		store: w.store, prefix: named(spaceTimers, w.component), owns: owns, room: room, shedAt: room,
		isNear: map[timer]struct{}{}, horizon: timer(make([]byte, timeBytes)), changes: newSegmentMap(),
	}
	return w.timers
}

// Set adds a timer, unless it is there.
func (q *Timers) Set(t component.Timer) {
	q.buffer = appendTimer(q.buffer[:0], t)
	if _, there := q.isNear[timer(q.buffer)]; there {
		return
	}
	q.changes.Append(q.buffer, []byte{1})
	if added := timer(q.buffer); !q.complete && added >= q.horizon {
		q.far = append(q.far, added)
	} else if q.addNear(added); len(q.near) > q.shedAt {
		q.shed()
	}
}

// Earliest returns a time before which no timer is set, or math.MaxInt64 if there is none.
func (q *Timers) Earliest() int64 {
	switch {
	case len(q.near) > 0:
		return q.near[0].at()
	case q.complete:
		return math.MaxInt64
	}
	return q.horizon.at()
}

// Due removes and returns up to limit timers that are set for now or earlier.
func (q *Timers) Due(now int64, limit int) (due []component.Timer, err error) {
	for len(due) < limit && q.Earliest() <= now && err == nil {
		if len(q.near) == 0 {
			err = q.load()
			continue
		}
		t := heap.Pop(&q.near).(timer)
		delete(q.isNear, t)
		q.changes.Append([]byte(t), nil)
		due, q.fired = append(due, t.decode()), max(q.fired, t)
	}
	return due, err
}

// Stored returns up to limit committed timers that come after the given one.
func (q *Timers) Stored(after component.Timer, limit int) (found []component.Timer, err error) {
	err = q.scan(timer(append(appendTimer(nil, after), 0)), func(t timer, owned bool) bool {
		if owned {
			found = append(found, t.decode())
		}
		return len(found) < limit
	})
	return found, err
}

func (q *Timers) addNear(t timer) {
	if _, there := q.isNear[t]; !there {
		q.isNear[t] = struct{}{}
		heap.Push(&q.near, t)
	}
}

// shed moves the horizon back, to keep the earlier half of the timers in memory.
func (q *Timers) shed() {
	slices.Sort(q.near) // Which leaves it a heap.
	afterFired, _ := slices.BinarySearch(q.near, q.fired+"\x00")
	if keep := max(q.room/2, afterFired); keep < len(q.near) {
		for _, t := range q.near[keep:] {
			delete(q.isNear, t)
		}
		q.horizon, q.complete, q.far = q.near[keep], false, append(q.far, q.near[keep:]...)
		q.near = slices.Delete(q.near, keep, len(q.near))
	}
	q.shedAt = max(q.room, 2*len(q.near))
}

// load moves the horizon on. It counts other tasks' timers too, so that it is never long.
func (q *Timers) load() error {
	left := q.room / 2
	q.complete = true
	err := q.scan(q.horizon, func(t timer, owned bool) bool {
		if left--; left < 0 {
			q.horizon, q.complete = t, false
		} else if owned {
			q.addNear(t)
		}
		return q.complete
	})
	cut, kept := q.farCut, q.far[:0]
	for i, t := range q.far {
		if !q.complete && t >= q.horizon {
			kept = append(kept, t)
		} else if q.addNear(t); i < cut {
			q.farCut--
		}
	}
	q.far = slices.Delete(q.far, len(kept), len(q.far))
	return err
}

func (q *Timers) scan(from timer, visit func(t timer, owned bool) (more bool)) error {
	it, err := q.store.db.NewIter(withPrefix(q.prefix))
	if err != nil {
		return err
	}
	for more := it.SeekGE(slices.Concat(q.prefix, []byte(from))); more; more = more && it.Next() {
		stored := it.Key()[len(q.prefix):]
		more = visit(timer(stored), q.owns(stored[timeBytes:]))
	}
	return errors.Join(it.Error(), it.Close())
}

// cut returns the changes since the last cut. committed says that those of all earlier cuts are durable.
func (q *Timers) cut(committed bool) (segments []segment) {
	if committed {
		q.far = slices.Delete(q.far, 0, q.farCut)
	}
	if q.farCut = len(q.far); q.changes.Len() > 0 {
		segments, q.changes = []segment{{q.prefix, q.changes}}, newSegmentMap()
	}
	return segments
}

type timerHeap []timer

func (h timerHeap) Len() int           { return len(h) }
func (h timerHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h timerHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *timerHeap) Push(t any)        { *h = append(*h, t.(timer)) }

func (h *timerHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return last
}
