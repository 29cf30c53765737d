package kafka

import (
	"sync"

	"github.com/topohost/topohost/host/component"
)

// showLag may be called from any goroutine.
func (s *spout) showLag(found *survey) {
	partitions, lag := s.shown.Load(), int64(0)
	if partitions == nil {
		partitions = new(map[partitionID]*partition)
	}
	for id, p := range *partitions {
		at := found.partitions[id]
		lag += max(0, at.end-max(at.begin, p.saved.Load()))
	}
	if meter, is := s.task.(component.Meter); is && found.trouble == nil {
		s.lag.show(meter, s.task.Index(), lag)
	}
}

// lags add up those of a spout's tasks, which share one gauge.
type lags struct {
	mu     sync.Mutex
	byTask [component.MaxParallelism]int64
	total  int64
}

func (l *lags) show(meter component.Meter, task int, lag int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total, l.byTask[task] = l.total-l.byTask[task]+lag, lag
	meter.Gauge("lag", float64(l.total))
}
