package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topohost/topohost/host/component"
)

// finished is the offset up to which a partition is in a checkpoint.
type finished struct {
	topicID kadm.TopicID
	offset  int64
}

func (g *group) committed(ctx context.Context) (offsets kadm.OffsetResponses, err error) {
	err = g.ask(ctx, func(ctx context.Context) (err error) { offsets, err = g.fetchOffsets(ctx); return err })
	return offsets, err
}

func (g *group) fetchOffsets(ctx context.Context) (kadm.OffsetResponses, error) {
	return fetchOffsets(ctx, g.admin, g.name)
}

// fetchOffsets waits for any that a transaction is committing.
func fetchOffsets(ctx context.Context, client *kgo.Client, group string) (kadm.OffsetResponses, error) {
	offsets, err := kadm.NewClient(client).FetchOffsets(kadm.RequireStable(ctx), group)
	if err = cmp.Or(err, offsets.Error()); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("group %q: %w", group, firstCause(err))
	}
	return offsets, nil
}

func (g *group) note(id partitionID, done finished) {
	g.mu.Lock()
	g.uncommitted[id] = done
	g.mu.Unlock()
	g.remind()
}

func (g *group) remind() {
	select {
	case g.due <- struct{}{}:
	default:
	}
}

func (g *group) keepCommitting() {
	for warned := false; ; {
		select {
		case <-g.leaving.Done():
			return
		case <-g.due:
		}
		time.Sleep(50 * time.Millisecond) // A checkpoint notes its partitions one by one.
		err := g.commitCurrent()
		if err != nil {
			time.AfterFunc(time.Second, g.remind)
		}
		if !g.isMember() && errors.Is(err, kerr.UnknownMemberID) && !warned {
			warned = true
			g.log.Warn(fmt.Sprintf("group %q has members, so it takes no offsets from the cluster, which may repeat or pass over what they read. "+
				`Stop them, or give it another "group"`, g.name), component.Failure())
		}
	}
}

func (g *group) commitCurrent() error {
	g.mu.Lock()
	current := g.current
	g.mu.Unlock()
	if current == nil && g.isMember() {
		return nil
	}
	return g.commit(g.member, current)
}

func (g *group) commit(member *kgo.Client, granted *grant) error {
	g.committing.Lock()
	defer g.committing.Unlock()
	g.mu.Lock()
	offsets := maps.Clone(g.uncommitted)
	g.mu.Unlock()
	if maps.DeleteFunc(offsets, func(id partitionID, _ finished) bool { return member != nil && !granted.partitions[id] }); len(offsets) == 0 {
		return nil
	}
	request := kmsg.NewPtrOffsetCommitRequest()
	if request.Group = g.name; member != nil {
		request.InstanceID = &g.instance
		request.MemberID, request.Generation = member.GroupMetadata()
	}
	for id, done := range offsets {
		commit := kmsg.NewOffsetCommitRequestTopicPartition()
		commit.Partition, commit.Offset, commit.Metadata = id.number, done.offset, &g.instance
		request.Topics = append(request.Topics, kmsg.OffsetCommitRequestTopic{
			Topic: id.topic, TopicID: done.topicID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{commit},
		})
	}
	return g.ask(context.Background(), func(ctx context.Context) error {
		answer, err := request.RequestWith(ctx, g.admin)
		if err != nil {
			return err
		}
		for _, topic := range answer.Topics {
			for _, partition := range topic.Partitions {
				err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
			}
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		maps.DeleteFunc(g.uncommitted, func(id partitionID, done finished) bool { return err == nil && offsets[id] == done })
		return err
	})
}
