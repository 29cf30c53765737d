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
	flights []sent
	backlog component.Backlog
	bytes   int
	moved   time.Time // When a flight last arrived.
	failure atomic.Pointer[error]
}

// sent is the flight of one batch.
type sent struct {
	*flight
	tuples int
	data   []byte
}

func (f sent) bytes() int { return len(f.data) + len(f.records)*recordBytes }

func newSender(c *composer) (s *sender, err error) {
	s = &sender{composer: c}
	s.client, err = c.newProducer(kgo.MaxBufferedRecords(math.MaxInt32)) // Backlog.Full is the bound.
	return s, err
}

func (s *sender) Process(ctx context.Context, in tuple.Batch) error {
	data, messages, err := s.compose(ctx, sentBytes.get(in.Size()+in.Len()*len(s.last.name)), &in)
	if err != nil {
		return err
	}
	if len(s.flights) == 0 {
		s.moved = time.Now()
	}
	f := sent{new(posted(data)).board(messages), in.Len(), data}
	s.flights, s.bytes, s.backlog.Steps = append(s.flights, f), s.bytes+f.bytes(), s.backlog.Steps+f.tuples
	f.send(context.Background(), s.client, s.arrived, s.task.Wake)
	return nil
}

func (s *sender) arrived(r *kgo.Record, err error) {
	if err != nil {
		s.failure.CompareAndSwap(nil, new(s.refused(r, err)))
	}
}

func (s *sender) Advance(context.Context) (component.Backlog, error) {
	for len(s.flights) > 0 && s.flights[0].left.Load() == 0 {
		f := s.flights[0]
		s.bytes, s.backlog.Steps = s.bytes-f.bytes(), s.backlog.Steps-f.tuples
		s.flights[0], s.flights, s.moved = sent{}, s.flights[1:], time.Now()
		f.recycle()
		sentBytes.put(f.data)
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
