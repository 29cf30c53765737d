package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// These bound a task's memory. A larger batch of messages still comes, alone.
const (
	fetchBytes, partitionFetchBytes = 4 << 20, 1 << 20
	leastFetchBytes, fetchRecords   = 128 << 10, 20_000
	maxUnpackedBytes                = 256 << 20
)

// A fetcher reads a fixed set of partitions. When the set or a position changes another takes its place, so no stale message can arrive.
type fetcher struct {
	client  *kgo.Client
	fetched chan kgo.Fetches
	cancel  func()
}

func newFetcher(c *cluster, partitions map[partitionID]*partition, wake func()) (*fetcher, error) {
	offsets := map[string]map[int32]kgo.Offset{}
	for id, p := range partitions {
		if offsets[id.topic] == nil {
			offsets[id.topic] = map[int32]kgo.Offset{}
		}
		offsets[id.topic][id.number] = kgo.NewOffset().At(p.next)
	}
	client, err := c.newClient(kgo.ConsumePartitions(offsets), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), // A transaction's end has an offset too.
		kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxPartitionBytes(partitionFetchBytes), kgo.MaxDecompressBatchBytes(maxUnpackedBytes),
		kgo.WithPools(recycler{}))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	f := &fetcher{client, make(chan kgo.Fetches, 1), cancel}
	go func() {
		for allowed := int32(fetchBytes); ctx.Err() == nil; {
			fetches := client.PollFetches(ctx)
			allowed = nextFetchBytes(allowed, fetches.NumRecords())
			client.UpdateFetchMaxBytes(allowed, min(allowed, partitionFetchBytes))
			select {
			case f.fetched <- fetches:
				wake()
			case <-ctx.Done():
			}
		}
	}()
	return f, nil
}

// nextFetchBytes steers towards fetchRecords. The client needs far more for a small message than it takes on the wire.
func nextFetchBytes(allowed int32, brought int) int32 {
	if brought > fetchRecords {
		return max(allowed/2, leastFetchBytes)
	} else if brought < fetchRecords/4 {
		return min(2*allowed, fetchBytes)
	}
	return allowed
}

// An arrival is what one fetch has brought of one partition.
type arrival struct {
	topic   string
	topicID kadm.TopicID
	kgo.FetchPartition
}

// take returns what has arrived, without waiting.
func (f *fetcher) take() (arrivals []arrival) {
	if f == nil || len(f.fetched) == 0 {
		return nil
	}
	for _, fetch := range <-f.fetched {
		for _, topic := range fetch.Topics {
			for _, partition := range topic.Partitions {
				arrivals = append(arrivals, arrival{topic.Topic, topic.TopicID, partition})
			}
		}
	}
	return arrivals
}

func (f *fetcher) close() {
	if f != nil {
		f.cancel()
		f.client.Close()
	}
}

// skipGap returns the offset after those from next on that have no message, because of compaction or an aborted
// transaction. A fetcher passes such a gap without a word, which matters if nothing follows it.
func skipGap(ctx context.Context, client *kgo.Client, id partitionID, at extent, next int64) (int64, error) {
	from := kmsg.NewFetchRequestTopicPartition()
	from.Partition, from.FetchOffset, from.PartitionMaxBytes = id.number, next, partitionFetchBytes
	request := kmsg.NewPtrFetchRequest()
	request.ReplicaID, request.MaxBytes, request.IsolationLevel = -1, fetchBytes, 1
	request.Topics = []kmsg.FetchRequestTopic{{Topic: id.topic, TopicID: at.topicID, Partitions: []kmsg.FetchRequestTopicPartition{from}}}
	answer, err := request.RequestWith(ctx, client.Broker(int(at.leader)))
	if err != nil {
		return next, err
	} else if len(answer.Topics) == 0 || len(answer.Topics[0].Partitions) == 0 {
		return next, kerr.ErrorForCode(answer.ErrorCode)
	}
	options := kgo.ProcessFetchPartitionOpts{Offset: next, IsolationLevel: kgo.ReadCommitted(), Topic: id.topic, Partition: id.number}
	found, after := kgo.ProcessFetchPartition(options, &answer.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	if found.Err != nil || len(found.Records) > 0 {
		return next, found.Err
	}
	return max(next, after), nil
}
