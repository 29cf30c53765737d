package kafka

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// These bound what a producer has on its way. recordBytes is about what the client needs for each message.
const flightBytes, recordBytes = 16 << 20, 200

// A sender is a task that writes without transactions. A tuple is finished when Kafka has its message, and a checkpoint waits for that.
type sender struct {
	*composer
	client  *kgo.Client
	flights []*flight
	backlog component.Backlog
	bytes   int
	moved   time.Time // When a flight last arrived.
	failure atomic.Pointer[error]
}

// A flight is the messages of one batch.
type flight struct {
	tuples, bytes int
	left          atomic.Int64
}

func newSender(c *composer) (s *sender, err error) {
	s = &sender{composer: c}
	s.client, err = c.newProducer(kgo.MaxBufferedRecords(math.MaxInt32)) // Backlog.Full is the bound.
	return s, err
}

func (s *sender) Process(ctx context.Context, in tuple.Batch) error {
	data, messages, err := s.compose(ctx, make([]byte, 0, in.Size()+in.Len()*len(s.last.name)), &in)
	if err != nil {
		return err
	}
	if len(s.flights) == 0 {
		s.moved = time.Now()
	}
	f := &flight{tuples: in.Len(), bytes: len(data) + messages*recordBytes}
	f.left.Store(int64(messages))
	s.flights, s.bytes, s.backlog.Steps = append(s.flights, f), s.bytes+f.bytes, s.backlog.Steps+f.tuples
	arrived := func(r *kgo.Record, err error) {
		if err != nil {
			s.failure.CompareAndSwap(nil, new(s.refused(r, err)))
		}
		if f.left.Add(-1) == 0 {
			s.task.Wake()
		}
	}
	for record := range posted(data).records(messages) {
		s.client.Produce(context.Background(), record, arrived)
	}
	return nil
}

func (s *sender) Advance(context.Context) (component.Backlog, error) {
	for len(s.flights) > 0 && s.flights[0].left.Load() == 0 {
		s.bytes, s.backlog.Steps = s.bytes-s.flights[0].bytes, s.backlog.Steps-s.flights[0].tuples
		s.flights[0], s.flights, s.moved = nil, s.flights[1:], time.Now()
	}
	if failure := s.failure.Load(); failure != nil { // After left, so that a failed flight never counts as finished.
		return s.backlog, *failure
	}
	var trouble error
	if s.backlog.Full = s.bytes >= flightBytes; len(s.flights) > 0 {
		if s.task.WakeAt(s.task.Now().Add(time.Second)); time.Since(s.moved) > patience {
			trouble = s.explain(errSilent)
		}
	}
	return s.backlog, s.task.Waiting(trouble)
}

func (s *sender) Close() error {
	s.client.Close()
	return nil
}
