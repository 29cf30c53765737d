package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/unstable/retry"
)

// read gives visit what is committed in some partitions of a topic, from the given offsets on, until it is done.
func (m *Member) read(ctx context.Context, topic string, from map[int]int64, visit func([]*kgo.Record) (done bool, err error)) error {
	const fetchBytes, partitionBytes = 8 << 20, 1 << 20
	offsets := map[int32]kgo.Offset{}
	for partition, offset := range from {
		if offsets[int32(partition)] = kgo.NewOffset().At(offset); offset == 0 && m.names.isCompacted(topic) {
			offsets[int32(partition)] = kgo.NewOffset().AtStart()
		}
	}
	client, err := m.Kafka.Connect(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: offsets}), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxPartitionBytes(partitionBytes),
		kgo.FetchMaxWait(500*time.Millisecond))
	if err != nil {
		return err
	}
	defer client.Close()
	for done := false; !done && err == nil; {
		fetches := client.PollFetches(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for _, failed := range fetches.Errors() {
			return m.explainReading(fmt.Errorf("topic %s, partition %d: %w", topic, failed.Partition, failed.Err))
		}
		done, err = visit(fetches.Records())
	}
	return err
}

func (m *Member) explainReading(err error) error {
	if errors.Is(err, kerr.OffsetOutOfRange) || errors.Is(err, kerr.UnknownTopicID) || errors.As(err, new(*kgo.ErrDataLoss)) {
		return fmt.Errorf("%w\nKafka has lost records of the cluster, or someone has deleted them. If a new state folder does not help, start over with --fresh", err)
	}
	return m.explain(err)
}

// A follower keeps up with a topic of one partition, for as long as the host is a member.
type follower struct {
	mu      sync.Mutex
	next    int64 // The offset.
	changed chan struct{}
}

// start calls take with each run of records, while the follower is locked.
func (f *follower) start(m *Member, topic string, take func([]*kgo.Record) error) {
	f.changed = make(chan struct{})
	visit := func(records []*kgo.Record) (bool, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if len(records) == 0 {
			return false, nil
		} else if err := take(records); err != nil {
			return false, err
		}
		close(f.changed)
		f.next, f.changed = records[len(records)-1].Offset+1, make(chan struct{})
		return false, nil
	}
	m.helpers.Go(func() {
		m.end(retry.Every(250*time.Millisecond).While(m.running, isInterruption, func() error {
			return m.read(m.running, topic, map[int]int64{0: f.next}, visit)
		}))
	})
}

// await returns once the condition, which is tested while the follower is locked, is met.
func (f *follower) await(ctx context.Context, met func() bool) error {
	for {
		f.mu.Lock()
		done, changed := met(), f.changed
		if f.mu.Unlock(); done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// reach returns once the records before an offset have been taken. The last of them must be committed.
func (f *follower) reach(ctx context.Context, offset int64) error {
	return f.await(ctx, func() bool { return f.next >= offset })
}
