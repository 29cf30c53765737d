package broker

import (
	"context"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Membership returns the options for a client that joins a group only to be given a share, and fetches nothing.
// After a crash, the next process with the same instance takes its own place at once.
func Membership(group, instance string) []kgo.Opt {
	fetchNothing := func(context.Context, map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
		return nil, nil
	}
	return []kgo.Opt{kgo.ConsumerGroup(group), kgo.InstanceID(instance), kgo.DisableAutoCommit(), kgo.AdjustFetchOffsetsFn(fetchNothing)}
}

// Leave takes an instance out of its group, which closing its client does not. If it fails, the others wait for its session to end.
func Leave(ctx context.Context, client *kgo.Client, group, instance string) error {
	_, err := kadm.NewClient(client).LeaveGroup(ctx, kadm.LeaveGroup(group).InstanceIDs(instance))
	return err
}
