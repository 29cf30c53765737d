package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/retry"
)

const surveyEvery = 2 * time.Second

// A survey is what a spout's topics held at one time.
type survey struct {
	topics, missing []string
	partitions      map[partitionID]extent
	// trouble says why partitions may lack some.
	trouble error
}

// An extent is the offsets of a partition that can be read. end is the first of any open transaction.
type extent struct {
	topicID    kadm.TopicID
	leader     int32
	begin, end int64
}

// A surveyor keeps a task's survey current, also while the task is held up.
type surveyor struct {
	*source
	client *kgo.Client
	last   atomic.Pointer[survey]
	stop   func()
}

func newSurveyor(ctx context.Context, s *source) (*surveyor, error) {
	client, err := s.newQuerier()
	if err != nil {
		return nil, err
	}
	w := &surveyor{source: s, client: client, stop: func() {}}
	if err := s.atStart(ctx, client, func(ctx context.Context) error {
		first := new(survey)
		w.last.Store(first)
		return w.fill(ctx, first)
	}); err != nil {
		client.Close()
		return nil, err
	}
	return w, nil
}

func (w *surveyor) latest() *survey { return w.last.Load() }

// repeat surveys until close, and calls seen after each time.
func (w *surveyor) repeat(seen func(*survey)) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	w.stop = func() { cancel(); <-ended }
	go func() {
		defer close(ended)
		for retry.Sleep(ctx, surveyEvery) == nil {
			seen(w.renew(ctx))
		}
	}()
}

func (w *surveyor) renew(ctx context.Context) *survey {
	found := new(survey)
	found.trouble = w.ask(ctx, func(ctx context.Context) error { return w.fill(ctx, found) })
	w.last.Store(found)
	return found
}

func (w *surveyor) fill(ctx context.Context, found *survey) (trouble error) {
	admin := kadm.NewClient(w.client)
	topics, err := admin.ListTopics(ctx, w.topics...)
	if err != nil {
		return err
	}
	for name, topic := range topics {
		switch {
		case w.pattern != nil && !w.pattern.MatchString(name):
		case errors.Is(topic.Err, kerr.UnknownTopicOrPartition):
			found.missing = append(found.missing, name)
		case topic.Err != nil:
			trouble = fmt.Errorf("topic %s: %w", name, topic.Err)
		default:
			found.topics = append(found.topics, name)
		}
	}
	if slices.Sort(found.missing); len(found.topics) == 0 {
		return trouble
	}
	begins, beginsErr := admin.ListStartOffsets(ctx, found.topics...)
	ends, endsErr := admin.ListCommittedOffsets(ctx, found.topics...)
	found.partitions = map[partitionID]extent{}
	for _, name := range found.topics {
		for number, detail := range topics[name].Partitions {
			id := partitionID{name, number}
			begin, hasBegin := begins.Lookup(name, number)
			end, hasEnd := ends.Lookup(name, number)
			if err := cmp.Or(begin.Err, end.Err); err != nil || !hasBegin || !hasEnd {
				trouble = fmt.Errorf("%s: %w", id, cmp.Or(err, firstCause(beginsErr), firstCause(endsErr), error(kerr.LeaderNotAvailable)))
				continue
			}
			found.partitions[id] = extent{topics[name].ID, detail.Leader, begin.Offset, end.Offset}
		}
	}
	return trouble
}

// firstCause spares users the list of what went wrong with each broker.
func firstCause(err error) error {
	if all := new(kadm.ShardErrors); errors.As(err, &all) && len(all.Errs) > 0 {
		return all.Errs[0].Err
	}
	return err
}

func (w *surveyor) close() {
	w.stop()
	w.client.Close()
}

// suggestTopic returns words to add to the news that a topic is missing.
func suggestTopic(ctx context.Context, client *kgo.Client, wrong string) string {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	topics, _ := kadm.NewClient(client).ListTopics(ctx) // Without them there is no hint.
	if nearest := option.Nearest(wrong, topics.Names()); nearest != "" && nearest != wrong {
		return fmt.Sprintf(". Did you mean %q?", nearest)
	}
	return ""
}
