package run

import (
	"container/heap"

	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// A timer is part of what it wakes. Those of one instant go off in the order in which they were set.
type timer struct {
	at, order int64
	place     int // In the heap, from 1, or 0 if it is not set.
	owner     interface{ ring() }
}

func (t *timer) isSet() bool { return t.place != 0 }

type timers []*timer

func (h timers) Len() int { return len(h) }

func (h timers) Less(i, j int) bool {
	return h[i].at < h[j].at || h[i].at == h[j].at && h[i].order < h[j].order
}

func (h timers) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i+1, j+1
}

func (h *timers) Push(item any) {
	*h = append(*h, item.(*timer))
	item.(*timer).place = len(*h)
}

func (h *timers) Pop() any {
	last := (*h)[len(*h)-1]
	(*h)[len(*h)-1], *h, last.place = nil, (*h)[:len(*h)-1], 0
	return last
}

func (h *timers) cancel(t *timer) {
	if t.isSet() {
		heap.Remove(h, t.place-1)
	}
}

func (m *Machine) set(t *timer, at int64) {
	if t.at, t.order = at, m.next(); t.isSet() {
		heap.Fix(&m.timers, t.place-1)
	} else {
		heap.Push(&m.timers, t)
	}
}

func (m *Machine) transferTimer(c *value.Coder, t *timer) {
	if c.Flag(t.isSet()) {
		c.Int(&t.at)
		if c.Int(&t.order); c.Reading {
			heap.Push(&m.timers, t)
		}
	}
}

// setFirst is for a timer that is not set, and whose order among others like it does not matter.
func (m *Machine) setFirst(t *timer, at int64) {
	t.at, t.order = at, 0
	heap.Push(&m.timers, t)
}
