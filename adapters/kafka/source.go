package kafka

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/topohost/topohost/adapters/internal/include"
	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// An extra is something about a message that the spout can emit beside its value.
type extra int

const (
	keyExtra extra = iota
	topicExtra
	partitionExtra
	offsetExtra
	timestampExtra
	headersExtra
)

var extraNames = include.Choices{"key", "topic", "partition", "offset", "timestamp", "headers"}

// A source is the definition of the spout.
type source struct {
	cluster
	start
	decoding              message.Decoding
	topicsGiven, include  []*option.Value
	patternGiven, groupID *option.Value

	plan    *component.Plan
	topics  []string
	pattern *regexp.Regexp // Nil unless it takes the place of topics.
	extras  []extra

	// What its tasks share.
	mu      sync.Mutex
	tasks   int
	group   *group // Nil without one.
	lag     lags
	emitted atomic.Bool
	resumed atomic.Bool // It has said that it takes offsets from its group.
}

func (*source) Manual() component.Manual {
	return component.Manual{
		Summary: "Reads the messages of Kafka topics, exactly once.", Page: "kafka.md#reading",
		Example: `{"with": {"brokers": "localhost:9092", "topics": "orders", "fields": ["shop", "amount"], "include": ["key", "timestamp"]}}`,
	}
}

func (s *source) Declare(spec *option.Spec) {
	s.declareCluster(spec)
	spec.Names(&s.topicsGiven, "topics", "The topics to read.").More("Several go in a list, or between commas.")
	spec.Name(&s.patternGiven, "pattern", `A regular expression for the whole names of the topics, in place of "topics".`).
		More("Topics that are made later are read too.")
	spec.Name(&s.groupID, "group", "The consumer group to join, and to commit offsets to.").Otherwise("none: every partition is read").
		More("See [groups](kafka.md#groups).")
	s.declareStart(spec)
	s.decoding.Declare(spec, message.Text)
	extraNames.Declare(spec, &s.include, "What else to emit of each message.").More("See [fields](kafka.md#fields).")
}

func (s *source) Plan(plan *component.Plan) {
	s.plan, plan.StateLayout = plan, component.StateLayout{Kind: component.MsgpackLayout, Key: []string{"topic", "partition"}}
	plan.Spreads, plan.SplitOf = true, splitOf
	s.planCluster(plan)
	s.planTopics(plan)
	if s.groupID != nil && plan.Start.Running {
		plan.Problem(s.groupID, `Change its "parallelism" and restart.`, "a member of a group cannot be rebalanced while it runs")
	}
	if s.isMember() {
		plan.Caveat = "can repeat messages if it takes over from another member of its group that has crashed"
	}
	fields := s.decoding.Plan(plan, "value")
	s.extras = nil
	for _, name := range extraNames.Check(plan, s.include) {
		if slices.Contains(fields, name.Text) {
			plan.Problem(name, "", `%s is among "fields" too`, name)
		} else {
			fields, s.extras = append(fields, name.Text), append(s.extras, extra(slices.Index(extraNames, name.Text)))
		}
	}
	plan.FieldsHint = `Its "fields" takes keys from JSON messages, and its "include" adds the key, topic, partition, offset, timestamp or headers.`
	plan.Emit(fields...)
}

func (s *source) planTopics(plan *component.Plan) {
	s.topics = nil
	for _, topic := range splitAtCommas(s.topicsGiven) {
		if err := checkTopicName(topic.Text); err != nil {
			plan.Problem(topic, `A regular expression goes in "pattern".`, "%v", err)
		}
		s.topics = append(s.topics, topic.Text)
	}
	slices.Sort(s.topics)
	if s.topics = slices.Compact(s.topics); (s.topics == nil) == (s.patternGiven == nil) {
		plan.Problem(cmp.Or(s.patternGiven, plan.At), "", `it needs either "topics" or "pattern"`)
	} else if s.patternGiven != nil {
		_, err := regexp.Compile(s.patternGiven.Text)
		if err == nil {
			s.pattern, err = regexp.Compile("^(?:" + s.patternGiven.Text + ")$")
		}
		if err != nil {
			plan.Problem(s.patternGiven, `Any text is ".*".`, "%v", err)
		}
	}
}

// isMember reports whether its group shares the partitions out. In a cluster a group only has offsets.
func (s *source) isMember() bool { return s.groupID != nil && !s.plan.Clustered }

// signature marks the offsets that it commits. Any host of a cluster must know them for its own.
func (s *source) signature() string {
	if s.plan.Clustered {
		return fmt.Sprintf("topohost-cluster-%.200s", s.plan.Topology+"-"+s.plan.Name)
	}
	return identity(s.plan)
}

// subject names what is read, in a message.
func (s *source) subject() string {
	if s.pattern != nil {
		return fmt.Sprintf("the topics that match %s", s.patternGiven)
	}
	return fmt.Sprintf("the topics %q", s.topics)
}

func (s *source) OpenSpout(ctx context.Context, task component.Task) (component.Spout, error) {
	watch, err := newSurveyor(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := s.enter(ctx, task, watch); err != nil {
		watch.close()
		return nil, err
	}
	return newSpout(s, task, watch), nil
}

// enter lets the first task do what is done once for all.
func (s *source) enter(ctx context.Context, task component.Task, watch *surveyor) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tasks == 0 {
		if err = s.checkTopics(ctx, task, watch); err == nil {
			err = s.fixStart(ctx, task, watch)
		}
		if err == nil && s.groupID != nil {
			s.group, err = join(ctx, s, task.Log())
		}
	}
	if err == nil {
		s.tasks++
	}
	return err
}

// leave lets the last task undo that.
func (s *source) leave(task component.Task, finished bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tasks--; s.tasks > 0 {
		return
	}
	if s.group != nil {
		s.group.leave()
	}
	if subject := s.subject(); finished && !s.emitted.Load() {
		if s.plan.Clustered {
			subject = "this host's share of " + subject
		}
		task.Log().Info(fmt.Sprintf(`there is nothing new in %s; --fresh reads again from "start"`, subject))
	}
}

// checkTopics tells of topics that are not there. Only a run that goes on can wait for them.
func (s *source) checkTopics(ctx context.Context, task component.Task, watch *surveyor) error {
	first := watch.latest()
	if s.pattern != nil && len(first.partitions) == 0 {
		task.Log().Warn(fmt.Sprintf("no topic of %s matches %s yet", &s.cluster, s.patternGiven))
	}
	for _, name := range first.missing {
		absent, hint := fmt.Sprintf("%s has no topic %q", &s.cluster, name), suggestTopic(ctx, watch.client, name)
		if task.Once() {
			return fmt.Errorf("%s%s", absent, hint)
		}
		task.Log().Warn(fmt.Sprintf("%s, which will be read once it is made%s", absent, hint))
	}
	return nil
}
