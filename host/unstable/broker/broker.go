// Package broker is what a cluster of hosts and the Kafka connector share. adapters/kafka makes a Cluster of a URL.
package broker

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/topohost/topohost/host/unstable/retry"
)

// The default and the limit of Cluster.Partitions.
const (
	DefaultPartitions = 24
	MaxPartitions     = 256
)

// DefaultSession is the default of Cluster.Session.
const DefaultSession = 8 * time.Second

// A Cluster is the Kafka through which hosts share a topology. Zero values stand for the defaults.
type Cluster struct {
	// Connect returns a client that has connected to nothing yet.
	Connect func(more ...kgo.Opt) (*kgo.Client, error)
	// Explain names the brokers in an error, which is component.Unavailable unless asking again would not help. Nil stays nil.
	Explain func(error) error

	// Name is that of the consumer group, and starts those of the topics. By default it is "topohost." and the topology's.
	Name string
	// Partitions is the most hosts that can work at once. It is fixed when the topics are made.
	Partitions int
	// Replicas is for the topics that are made. By default it is 3, or all brokers if there are fewer.
	Replicas int
	// Session is how long a host may be silent before its share is taken over.
	Session time.Duration
}

// Transactional returns the options for a client that can CommitOffsets.
func Transactional(id string, timeout time.Duration) []kgo.Opt {
	versions := kversion.Stable() // From version 5 on, offsets join a transaction in a way that depends on the cluster's features.
	versions.SetMaxKeyVersion(int16(kmsg.TxnOffsetCommit), 4)
	return []kgo.Opt{kgo.TransactionalID(id), kgo.TransactionTimeout(timeout), kgo.MaxVersions(versions)}
}

// CommitOffsets adds a group's offsets to the client's open transaction. It fills in the producer.
func CommitOffsets(ctx context.Context, client *kgo.Client, commit *kmsg.TxnOffsetCommitRequest) (err error) {
	if commit.ProducerID, commit.ProducerEpoch, err = client.ProducerID(ctx); err != nil {
		return err
	}
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID, add.Group, add.ProducerID, add.ProducerEpoch = commit.TransactionalID, commit.Group, commit.ProducerID, commit.ProducerEpoch
	return Persist(ctx, func() error { return commitOffsets(ctx, client, add, commit) })
}

// Persist repeats a request about a transaction for as long as it may succeed a moment later.
func Persist(ctx context.Context, request func() error) error {
	mayPass := func(err error) bool { return kerr.IsRetriable(err) || errors.Is(err, kerr.ConcurrentTransactions) }
	return retry.Every(20*time.Millisecond).While(ctx, mayPass, request)
}

func commitOffsets(ctx context.Context, client *kgo.Client, add *kmsg.AddOffsetsToTxnRequest, commit *kmsg.TxnOffsetCommitRequest) error {
	if added, err := add.RequestWith(ctx, client); err != nil {
		return err
	} else if err := kerr.ErrorForCode(added.ErrorCode); err != nil {
		return err
	}
	committed, err := commit.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, topic := range committed.Topics {
		for _, partition := range topic.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
		}
	}
	return err
}
