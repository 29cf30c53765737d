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
