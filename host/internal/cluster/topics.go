package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/broker"
)

const (
	// maxBatchBytes is above the largest state, tuple or dead letter.
	maxBatchBytes = 64 << 20
	// tombstoneLife is how long the deletion of a key stays in a compacted topic.
	tombstoneLife = 7 * 24 * time.Hour
)

// settingsOf keeps Kafka from expiring anything: hosts trim what they have read.
func (n names) settingsOf(topic string) map[string]*string {
	settings := map[string]*string{}
	set := func(name string, value int64) { settings[name] = new(strconv.FormatInt(value, 10)) }
	set("retention.ms", -1)
	set("retention.bytes", -1)
	set("max.message.bytes", maxBatchBytes)
	set("segment.bytes", 2*maxBatchBytes)
	set("segment.ms", time.Hour.Milliseconds())
	if settings["cleanup.policy"] = new("delete"); n.isCompacted(topic) {
		settings["cleanup.policy"] = new("compact")
		set("delete.retention.ms", tombstoneLife.Milliseconds())
	}
	if topic == n.board { // Every start reads it whole, and the newest segment is never compacted.
		set("segment.ms", (5 * time.Minute).Milliseconds())
	}
	return settings
}

// makeCommonTopics makes the state topic first, since that settles the number of partitions for hosts that start together.
func (m *Member) makeCommonTopics(ctx context.Context) error {
	state, err := m.makeTopic(ctx, m.names.state, cmp.Or(m.Kafka.Partitions, broker.DefaultPartitions))
	if m.partitions = len(state.Partitions); err != nil {
		return err
	} else if m.Kafka.Partitions != 0 && m.Kafka.Partitions != m.partitions || m.partitions > broker.MaxPartitions {
		return refuse("the cluster %s has %d partitions, and that number is fixed until it starts over with --fresh", m.Name(), m.partitions)
	}
	m.charter.Topics[m.names.state] = state.ID.String()
	return m.makeTopics(ctx, map[string]int{m.names.board: 1, m.names.dead: 1, m.names.outbox: m.partitions})
}

func (m *Member) makeEdgeTopics(ctx context.Context) error {
	wanted := map[string]int{}
	for name := range m.charter.Edges {
		wanted[m.names.edge(name)] = m.partitions
	}
	return m.makeTopics(ctx, wanted)
}

// makeTopics is given the number of partitions of each.
func (m *Member) makeTopics(ctx context.Context, wanted map[string]int) error {
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		topic, err := m.makeTopic(ctx, name, wanted[name])
		if err != nil {
			return err
		} else if len(topic.Partitions) != wanted[name] {
			return refuse("topic %s has %d partitions, and the cluster needs it to have %d", name, len(topic.Partitions), wanted[name])
		}
		m.charter.Topics[name] = topic.ID.String()
	}
	return nil
}

var errNotYet = errors.New("the topics have not been made or deleted yet")

func (m *Member) makeTopic(ctx context.Context, name string, partitions int) (topic kadm.TopicDetail, err error) {
	err = m.persist(ctx, func(ctx context.Context, admin *kadm.Client) error {
		found, err := admin.Metadata(ctx, name)
		if topic = found.Topics[name]; err != nil || !errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
			return cmp.Or(err, topic.Err)
		}
		const safeReplicas = 3
		replicas := cmp.Or(m.Kafka.Replicas, min(safeReplicas, len(found.Brokers)))
		made, err := admin.CreateTopic(ctx, int32(partitions), int16(replicas), m.names.settingsOf(name), name)
		if made.Err != nil && !errors.Is(err, kerr.TopicAlreadyExists) && !kerr.IsRetriable(err) {
			return refuse("cannot make topic %s: %v", name, m.Kafka.Explain(errors.New(cmp.Or(made.ErrMessage, made.Err.Error()))))
		}
		return cmp.Or(err, errNotYet)
	})
	return topic, err
}

// Erase deletes all that a cluster has in Kafka. first is called once it is clear that no host is running.
func Erase(ctx context.Context, t *topology.Topology, o Options, first func() error) error {
	m, err := connect(ctx, t, o)
	if err != nil {
		return err
	}
	defer m.admin.Close()
	if _, others, err := m.describeGroup(ctx); err != nil {
		return err
	} else if len(others) > 0 {
		return refuse("--fresh would erase the state of the cluster %s, which %s running. Stop them all, and give --fresh only to the first that starts",
			m.Name(), describeHosts(others))
	} else if err := first(); err != nil {
		return err
	}
	return m.persist(ctx, func(ctx context.Context, admin *kadm.Client) error {
		topics, err := admin.ListTopics(ctx)
		own := slices.DeleteFunc(topics.Names(), func(name string) bool { return !m.names.includes(name) })
		if err != nil || len(own) == 0 {
			return err
		}
		deleted, err := admin.DeleteTopics(ctx, own...)
		return cmp.Or(err, deleted.Error(), errNotYet)
	})
}
