package collect

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/topohost/topohost/adapters/internal/channel"
)

const (
	relayBytes = 4 << 20
	// leastWeight is what even a small parcel counts as, so that bytes also bound their number.
	leastWeight = 256
	retryPause  = 20 * time.Millisecond
	// lastWords is how long a stop goes on reading, to save what senders had sent by then.
	lastWords = 100 * time.Millisecond
)

// A relay stores the parcels of senders that get no answer, so they can be read on while the disk syncs.
type relay struct {
	*intake
	size     int64
	room     *semaphore.Weighted
	queue    chan relayed
	stopping atomic.Bool
	ended    chan struct{}
	lost     error // Only while stopping.
}

// A relayed is a parcel, or else a wish to hear when those before it are stored.
type relayed struct {
	parcel parcel
	stored chan error
}

func startRelay(in *intake) *relay {
	size := max(leastWeight, min(relayBytes, in.channel.Limit))
	r := &relay{intake: in, size: size, room: semaphore.NewWeighted(size), queue: make(chan relayed, size/leastWeight), ended: make(chan struct{})}
	go r.run()
	return r
}

func (r *relay) weight(p parcel) int64 { return min(r.size, max(leastWeight, int64(cap(p)))) }

// push waits for room.
func (r *relay) push(p parcel) {
	_ = r.room.Acquire(context.Background(), r.weight(p)) // Only the context could make it fail.
	r.queue <- relayed{parcel: p}
}

// offer reports whether there was room.
func (r *relay) offer(p parcel) bool {
	taken := r.room.TryAcquire(r.weight(p))
	if taken {
		r.queue <- relayed{parcel: p}
	}
	return taken
}

// flush returns when all that has been pushed is durable.
func (r *relay) flush() error {
	stored := make(chan error, 1)
	r.queue <- relayed{stored: stored}
	return <-stored
}

// stop calls stops, which must end all pushing, and stores what is left even if the channel is full.
func (r *relay) stop(stops []func()) error {
	r.channel.Unlimit()
	if r.stopping.Store(true); !r.latest().ended {
		time.Sleep(lastWords)
	}
	for _, stop := range stops {
		stop()
	}
	close(r.queue)
	<-r.ended
	return r.lost
}

func (r *relay) run() {
	defer close(r.ended)
	for first := range r.queue {
		batch := []relayed{first}
		for range len(r.queue) {
			batch = append(batch, <-r.queue)
		}
		var parcels [][]byte
		var weight int64
		for _, item := range batch {
			if item.parcel != nil {
				parcels, weight = append(parcels, item.parcel), weight+r.weight(item.parcel)
			}
		}
		if len(parcels) > 0 {
			r.persist(parcels)
		}
		r.room.Release(weight)
		for _, item := range batch {
			if item.stored != nil {
				item.stored <- r.lost
			}
		}
	}
}

func (r *relay) persist(parcels [][]byte) {
	for failed := false; ; time.Sleep(retryPause) {
		stopping := r.stopping.Load()
		switch err := r.store(channel.Sequence{}, parcels...); {
		case err == nil:
			if failed {
				r.tell(func(n *news) { n.waiting = nil })
			}
			return
		case errors.Is(err, channel.ErrFull) || errors.Is(err, channel.ErrNoSpace):
		case stopping:
			r.lost = fmt.Errorf("the last events that it had read are lost: %w", err)
			return
		default:
			failed = true
			r.tell(func(n *news) { n.waiting = err })
			time.Sleep(10 * retryPause)
		}
	}
}

// relaying makes a source of those that push to one relay.
func relaying(starts ...func(*relay) (stop func(), err error)) source {
	return func(in *intake) (func() error, error) {
		r := startRelay(in)
		var stops []func()
		stopAll := func() error { return r.stop(stops) }
		for _, start := range starts {
			stop, err := start(r)
			if err != nil {
				return nil, errors.Join(err, stopAll())
			}
			stops = append(stops, stop)
		}
		return stopAll, nil
	}
}
