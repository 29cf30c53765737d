package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/outage"
)

const (
	maxTopics       = 10_000
	maxMessageBytes = 64 << 20
	// defaultMessageBytes is Kafka's, for a topic whose settings may not be read.
	defaultMessageBytes = 1 << 20
	// creationTime is how long a missing topic is given to appear, and slowCreationTime if the broker says that it makes them on demand.
	creationTime, slowCreationTime = 2 * time.Second, 15 * time.Second
	// rememberUnusable is how long a topic counts as missing.
	rememberUnusable = time.Minute
)

// A topic is what Kafka would refuse in one. Such a message is a dead letter, since in a transaction it would hold up all the others.
type topic struct {
	name     string
	unusable error
	seen     time.Time

	maxBytes      int
	needsKey      bool
	before, after int64 // How many milliseconds a timestamp may be from now.
}

func (t *topic) isStale() bool { return t.unusable != nil && time.Since(t.seen) > rememberUnusable }

// topics are those that a sink has written. They are safe for concurrent use.
type topics struct {
	*cluster
	opened  sync.Once
	client  *kgo.Client
	failure error

	mu      sync.Mutex
	known   map[string]*topic
	awaited map[string]time.Time // Since when a topic should have been made.
}

func (t *topics) open() error {
	t.opened.Do(func() {
		t.known, t.awaited = map[string]*topic{}, map[string]time.Time{}
		t.client, t.failure = t.newQuerier()
	})
	return t.failure
}

func (t *topics) close() {
	if t.client != nil {
		t.client.Close()
	}
}

func (t *topics) remembered(name string) (found *topic, isFull bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.known[name], len(t.known) >= maxTopics
}

func (t *topics) batchBytes(name string) int32 {
	if found, _ := t.remembered(name); found != nil && found.unusable == nil {
		return int32(max(found.maxBytes, 512))
	}
	return defaultMessageBytes
}

// get asks Kafka, unless it remembers the topic.
func (t *topics) get(ctx context.Context, name string) (*topic, error) {
	found, isFull := t.remembered(name)
	if found != nil && !found.isStale() {
		return found, nil
	} else if fault := checkTopicName(name); fault != nil {
		return &topic{name: name, unusable: fault}, nil //nolint:nilerr // The fault is the tuple's.
	} else if found == nil && isFull {
		return &topic{name: name, unusable: fmt.Errorf("it writes at most %d topics, and %q is one more", maxTopics, name)}, nil
	}
	return t.renew(ctx, name)
}

func (t *topics) renew(ctx context.Context, name string) (*topic, error) {
	found := &topic{name: name, seen: time.Now(), maxBytes: defaultMessageBytes, before: math.MaxInt64, after: math.MaxInt64}
	if err := t.ask(ctx, func(ctx context.Context) error {
		if err := t.find(ctx, found); err != nil || found.unusable != nil {
			return err
		}
		return t.readSettings(ctx, found)
	}); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known[name] = found; found.unusable == nil { // One that was never made does not get the long wait again.
		delete(t.awaited, name)
	}
	return found, nil
}

// renewFor is for posted messages that have waited, during which their topics may have been changed or deleted.
func (t *topics) renewFor(ctx context.Context, data []byte) error {
	renewed := map[string]bool{}
	var record kgo.Record
	for rest := parcel(data); len(rest) > 0; record.Headers = record.Headers[:0] {
		if rest.next(&record); renewed[record.Topic] {
			continue
		}
		renewed[record.Topic] = true
		if found, err := t.renew(ctx, record.Topic); err != nil {
			return err
		} else if found.unusable != nil {
			return component.Unavailable{Cause: found.unusable}
		}
	}
	return nil
}

func (t *topics) find(ctx context.Context, found *topic) error {
	request := kmsg.NewPtrMetadataRequest()
	request.AllowAutoTopicCreation, request.Topics = true, []kmsg.MetadataRequestTopic{{Topic: &found.name}}
	for ; ; time.Sleep(50 * time.Millisecond) {
		answer, err := request.RequestWith(ctx, t.client)
		if err != nil || len(answer.Topics) == 0 {
			return cmp.Or(err, error(kerr.LeaderNotAvailable))
		}
		err = kerr.ErrorForCode(answer.Topics[0].ErrorCode)
		switch missing := errors.Is(err, kerr.UnknownTopicOrPartition); {
		case answer.Topics[0].IsInternal:
			found.unusable = fmt.Errorf("topic %q is Kafka's own", found.name)
		case kerr.IsRetriable(err) && time.Since(found.seen) < creationTime:
			continue
		case missing:
			return t.miss(ctx, found, answer.Brokers)
		case kerr.IsRetriable(err):
			return err
		case err != nil:
			found.unusable = fmt.Errorf("%s: topic %q: %w", t.cluster, found.name, err)
		}
		return nil
	}
}

// miss marks a missing topic as unusable, or returns an error while it may be on its way. The broker's answer is the same for both.
func (t *topics) miss(ctx context.Context, found *topic, brokers []kmsg.MetadataResponseBroker) error {
	if len(brokers) == 0 {
		return kerr.BrokerNotAvailable
	}
	described, err := kadm.NewClient(t.client).DescribeBrokerConfigs(ctx, brokers[0].NodeID)
	if err = firstCause(err); err != nil && outage.Is(t.explain(err)) {
		return err
	}
	if len(described) == 0 || !slices.ContainsFunc(described[0].Configs, func(setting kadm.Config) bool {
		return setting.Key == "auto.create.topics.enable" && setting.MaybeValue() == "true"
	}) {
		found.unusable = fmt.Errorf("%s has no topic %q, and does not make it", t.cluster, found.name)
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.awaited[found.name] = cmp.Or(t.awaited[found.name], found.seen); time.Since(t.awaited[found.name]) < slowCreationTime {
		return fmt.Errorf("topic %q has not been made yet", found.name)
	}
	found.unusable = fmt.Errorf("%s has failed to make topic %q; its log says why", t.cluster, found.name)
	return nil
}

func (t *topics) readSettings(ctx context.Context, found *topic) error {
	described, err := kadm.NewClient(t.client).DescribeTopicConfigs(ctx, found.name)
	if err == nil && len(described) > 0 {
		err = described[0].Err
	}
	if err = firstCause(err); errors.Is(err, kerr.TopicAuthorizationFailed) || err == nil && len(described) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	stampedByBroker := false
	for _, setting := range described[0].Configs {
		value := setting.MaybeValue()
		switch number, _ := strconv.ParseInt(value, 10, 64); setting.Key {
		case "max.message.bytes":
			found.maxBytes = int(min(number, maxMessageBytes))
		case "cleanup.policy":
			found.needsKey = strings.Contains(value, "compact")
		case "message.timestamp.type":
			stampedByBroker = value == "LogAppendTime"
		case "message.timestamp.before.max.ms":
			found.before = min(found.before, number)
		case "message.timestamp.after.max.ms":
			found.after = min(found.after, number)
		case "message.timestamp.difference.max.ms":
			found.before, found.after = min(found.before, number), min(found.after, number)
		}
	}
	if stampedByBroker {
		found.before, found.after = math.MaxInt64, math.MaxInt64
	}
	return nil
}
