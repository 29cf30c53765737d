package redis

import (
	"sync"

	"github.com/topohost/topohost/host/component"
)

// A backlog adds up the unread entries of all a spout's streams, since its tasks share one gauge.
type backlog struct {
	mu    sync.Mutex
	total int64
}

// A lag is one stream's share of a backlog. Its follower and its spout each know half of it.
type lag struct {
	*backlog
	task           component.Task
	newest         summary
	passed, unread int64
}

func (l *lag) setSummary(s summary) { l.update(func() { l.newest = s }) }

func (l *lag) setPassed(passed int64) { l.update(func() { l.passed = passed }) }

func (l *lag) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	if l.total, l.unread = l.total-l.unread, 0; l.passed >= 0 {
		l.unread = min(max(0, l.newest.added-l.passed), l.newest.length)
	}
	l.total += l.unread
	if meter, can := l.task.(component.Meter); can {
		meter.Gauge("lag", float64(l.total))
	}
}

func (l *lag) entries() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unread
}
