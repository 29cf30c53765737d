package testrun

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/topohost/topohost/host/tuple"
)

// maxRecordedBytes bounds what all components together may emit in one step.
const maxRecordedBytes = 2 << 30

// A recorder keeps what is emitted until the test is told.
type recorder struct {
	codec   codec
	fail    func(error)
	streams []*recording
	bytes   atomic.Int64
}

type recording struct {
	component, stream string

	mu   sync.Mutex
	rows rows
}

// tap is engine.Hand.Tap.
func (r *recorder) tap(component, stream string) func(*tuple.Batch) {
	at := slices.IndexFunc(r.streams, func(s *recording) bool { return s.component == component && s.stream == stream })
	if at < 0 {
		at, r.streams = len(r.streams), append(r.streams, &recording{component: component, stream: stream, rows: rows{codec: r.codec}})
	}
	recording := r.streams[at]
	return func(batch *tuple.Batch) {
		if r.bytes.Add(int64(recording.add(batch))) > maxRecordedBytes {
			r.fail(fmt.Errorf("the components have emitted over %d GiB in one step, the last of it from %q. "+
				"If a spout never ends, give it an input; otherwise send less at a time", maxRecordedBytes>>30, component))
		}
	}
}

func (s *recording) add(batch *tuple.Batch) (bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, values := len(s.rows.data), make([]tuple.Value, batch.Width())
	for row := range batch.Len() {
		for field := range values {
			values[field] = batch.Value(row, field)
		}
		s.rows.add(values...)
	}
	return len(s.rows.data) - before
}

func (r *recorder) take() (parts []part) {
	r.bytes.Store(0)
	for _, s := range r.streams {
		if s.mu.Lock(); s.rows.count > 0 {
			parts = append(parts, s.rows.take("tuples", s.component, s.stream))
		}
		s.mu.Unlock()
	}
	return parts
}
