package kafka

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/outage"
	"github.com/topohost/topohost/host/unstable/retry"
)

// These bound what a producer has on its way. recordBytes is about what the client needs for each message.
const flightBytes, recordBytes = 16 << 20, 200

const resendPause = 250 * time.Millisecond

// A sender is a task that writes without transactions. A tuple is finished when Kafka has its message, and a checkpoint waits for that.
type sender struct {
	*composer
	client  *kgo.Client
	failure *atomic.Pointer[error] // The first of client.
	flights []sent
	backlog component.Backlog
	bytes   int
	moved   time.Time // When a flight last arrived.
	setback error     // The last failure since then.
}

// sent is the flight of one batch.
type sent struct {
	*flight
	tuples int
	data   []byte
}

func (f sent) bytes() int { return len(f.data) + len(f.records)*recordBytes }

func newSender(c *composer) (*sender, error) {
	s := &sender{composer: c}
	return s, s.connect()
}

func (s *sender) connect() error {
	client, err := s.newProducer(kgo.MaxBufferedRecords(math.MaxInt32)) // Backlog.Full is the bound.
	if err == nil {
		s.client, s.failure = client, new(atomic.Pointer[error])
	}
	return err
}

func (s *sender) Process(ctx context.Context, in tuple.Batch) error {
	data, messages, err := s.compose(ctx, sentBytes.get(in.Size()+in.Len()*len(s.last.name)), &in)
	if err != nil {
		return err
	}
	if len(s.flights) == 0 {
		s.moved = time.Now()
	}
	f := sent{s.launch(data, messages), in.Len(), data}
	s.flights, s.bytes, s.backlog.Steps = append(s.flights, f), s.bytes+f.bytes(), s.backlog.Steps+f.tuples
	return nil
}

func (s *sender) launch(data parcel, messages int) *flight {
	f, failure := data.board(messages), s.failure
	f.send(context.Background(), s.client, func(r *kgo.Record, err error) {
		if err != nil && failure.Load() == nil {
			failure.Store(new(s.refused(r, err)))
		}
	}, s.task.Wake)
	return f
}

func (s *sender) Advance(ctx context.Context) (component.Backlog, error) {
	// The failure is read after left, so that a failed flight never counts as finished.
	for len(s.flights) > 0 && s.flights[0].left.Load() == 0 && s.failure.Load() == nil {
		f := s.flights[0]
		s.bytes, s.backlog.Steps = s.bytes-f.bytes(), s.backlog.Steps-f.tuples
		s.flights[0], s.flights, s.moved, s.setback = sent{}, s.flights[1:], time.Now(), nil
		f.recycle()
		sentBytes.put(f.data)
	}
	if failure := s.failure.Load(); failure != nil {
		if err := s.resend(ctx, *failure); err != nil {
			return s.backlog, err
		}
	}
	trouble := s.setback
	if s.backlog.Full = s.bytes >= flightBytes; len(s.flights) > 0 {
		if s.task.WakeAt(s.task.Now().Add(time.Second)); time.Since(s.moved) > patience {
			trouble = cmp.Or(trouble, s.explain(errSilent))
		}
	}
	return s.backlog, s.task.Waiting(trouble)
}

// resend gives the unfinished flights to a new client, since one never gets over a topic that was deleted.
func (s *sender) resend(ctx context.Context, cause error) error {
	if !outage.Is(cause) {
		return cause
	}
	s.client.Close()
	s.setback = cause
	var all []byte
	for _, f := range s.flights {
		all = append(all, f.data...)
	}
	// Not outage.Persist, which ends the wait: one for a failure that keeps coming back must go on.
	for err := cause; err != nil; err = s.topics.renewFor(ctx, all) {
		if !outage.Is(err) {
			return err
		} else if err := s.task.Waiting(err); err != nil {
			return err
		} else if err := retry.Sleep(ctx, resendPause); err != nil {
			return err
		}
	}
	if err := s.connect(); err != nil {
		return err
	}
	for i, f := range s.flights {
		s.flights[i].flight = s.launch(f.data, len(f.records))
	}
	return nil
}

func (s *sender) Close() error {
	s.client.Close()
	return nil
}
