package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/adapters/internal/template"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// linger is that of Java's producer.
const linger = 5 * time.Millisecond

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

// A sink is the definition of the bolt.
type sink struct {
	cluster
	encoding                        message.Encoding
	topicGiven, key, headers, time  *option.Value
	transactions                    bool
	transactionsGiven, transactorID *option.Value
	compression                     string

	plan                     *component.Plan
	topic                    template.Template
	keyAt, headersAt, timeAt [][]int // By input.

	topics     topics
	transactor transactor
}

func (*sink) Manual() component.Manual {
	return component.Manual{
		Summary: "Writes messages to Kafka topics, exactly once.", Page: "kafka.md#writing",
		Example: `{"inputs": ["orders"], "with": {"brokers": "localhost:9092", "topic": "orders", "key": "shop"}}`,
	}
}

func (s *sink) Declare(spec *option.Spec) {
	s.declareCluster(spec)
	spec.Name(&s.topicGiven, "topic", `The topic to write. It may have fields in braces, such as "logs-{level}".`).Required()
	s.encoding.Declare(spec)
	spec.Name(&s.key, "key", "The field with the key, which chooses the partition as in Java's producer.").Otherwise("no key")
	spec.Name(&s.headers, "headers", "The field with a map of headers.")
	spec.Name(&s.time, "time", "The field with the message's time.").Otherwise("the time of writing").
		More("It is [ISO 8601 or epoch time](builtins.md#times).")
	s.transactions = true
	spec.Bool(&s.transactions, "transactions", "Whether to write each checkpoint's messages in one transaction.").Note(&s.transactionsGiven).
		More(`With false they are sent at once, and a crash can repeat some. That is the default if the topology asks for a weaker "guarantee".`)
	spec.Name(&s.transactorID, "transactional_id", "The ID of its transactions, and of the group that records them.").
		Otherwise("made from its name, machine and state folder").More("No two hosts may have the same, unless they are in one cluster, which adds a dot and a number.")
	spec.String(&s.compression, "compression", "How batches are compressed.").OneOf("none", "gzip", "snappy", "lz4", "zstd").Default("snappy")
}

func (s *sink) Plan(plan *component.Plan) {
	s.plan, s.topics.cluster, s.transactor.sink = plan, &s.cluster, s
	plan.Spreads = true
	s.planCluster(plan)
	s.encoding.Plan(plan)
	var parsed bool
	if s.topic, parsed = template.Plan(plan, s.topicGiven, "its topic has"); parsed {
		if err := checkTopicName(strings.Join(s.topic.Literals, "x")); err != nil {
			plan.Problem(s.topicGiven, "", "%v", err)
		}
	}
	if s.key != nil { // So the messages of a key stay in order.
		s.keyAt, plan.Keyed, plan.Key = plan.Positions("its key is", s.key), true, []string{s.key.Text}
	}
	if s.headers != nil {
		s.headersAt = plan.Positions("its headers are", s.headers)
	}
	if s.time != nil {
		s.timeAt = plan.Positions("its timestamp is", s.time)
	}
	if s.transactionsGiven == nil {
		s.transactions = !slices.Contains([]string{"at-least-once", "none"}, plan.Guarantee)
	}
	if !s.transactions {
		plan.Replays = "writes without transactions"
	}
}

func (s *sink) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	if err := s.checkTopic(ctx); err != nil {
		return nil, err
	}
	b := newComposer(s, task)
	if !s.transactions {
		return newSender(b)
	}
	return &poster{composer: b}, s.transactor.open(ctx)
}

// checkTopic also finds out whether the cluster can be reached.
func (s *sink) checkTopic(ctx context.Context) error {
	if err := s.topics.open(); err != nil {
		return err
	}
	found := new(topic)
	err := s.atStart(ctx, s.topics.client, func(ctx context.Context) (err error) {
		if len(s.topic.Fields) == 0 {
			found, err = s.topics.get(ctx, s.topic.Literals[0])
		}
		return err
	})
	if err == nil && found.unusable != nil {
		return fmt.Errorf("%w%s", found.unusable, suggestTopic(ctx, s.topics.client, found.name))
	}
	return err
}

// newProducer returns a client that tries for ever while its topics exist, so its callers must keep the time.
func (s *sink) newProducer(more ...kgo.Opt) (*kgo.Client, error) {
	return s.newClient(append([]kgo.Opt{
		kgo.ProducerBatchCompression(codecs[s.compression]), kgo.ProducerBatchMaxBytesFn(s.topics.batchBytes),
		kgo.ProducerLinger(linger), kgo.MetadataMaxAge(time.Minute),
	}, more...)...)
}

// Close implements io.Closer.
func (s *sink) Close() error {
	s.transactor.disconnect()
	s.topics.close()
	return nil
}
