package kafka

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/unstable/broker"
)

const (
	// sessionTimeout is how long the partitions of a host that has died wait for it.
	sessionTimeout = 15 * time.Second
	// handOverTime is how long a rebalance waits for what was read to be finished.
	handOverTime = 45 * time.Second
)

// A group is a spout's membership. Its client fetches nothing: it only learns which partitions are the spout's, and commits.
// In a cluster there is no member and no grant, and offsets are committed from outside the group.
type group struct {
	*source
	name, instance string
	log            *slog.Logger
	member, admin  *kgo.Client
	leaving        context.Context
	beginLeaving   func()
	due            chan struct{}

	committing sync.Mutex // Keeps commits in order. It comes before mu.

	mu          sync.Mutex
	current     *grant // Nil while the group rebalances.
	since       time.Time
	trouble     error
	uncommitted map[partitionID]finished
	wakers      []func()
}

// A grant is the partitions of one generation of the group.
type grant struct {
	partitions map[partitionID]bool
	revoked    chan struct{}
	holders    sync.WaitGroup
}

func (g *grant) release() { g.holders.Done() }

func (g *grant) isRevoked() bool {
	select {
	case <-g.revoked:
		return true
	default:
		return false
	}
}

func join(ctx context.Context, s *source, log *slog.Logger) (_ *group, err error) {
	g := &group{
		source: s, name: s.groupID.Text, instance: s.signature(), log: log, due: make(chan struct{}, 1),
		since: time.Now(), uncommitted: map[partitionID]finished{},
	}
	if g.admin, err = s.newQuerier(); err != nil {
		return nil, err
	}
	if err = s.atStart(ctx, g.admin, func(ctx context.Context) error { _, err := g.fetchOffsets(ctx); return err }); err != nil {
		g.admin.Close()
		return nil, err
	}
	if g.leaving, g.beginLeaving = context.WithCancel(context.Background()); s.isMember() {
		if g.member, err = s.newClient(g.membership()...); err != nil {
			g.admin.Close()
			return nil, err
		}
	}
	go g.keepCommitting()
	return g, nil
}

func (g *group) membership() []kgo.Opt {
	options := append(broker.Membership(g.name, g.instance),
		kgo.ConsumeTopics(g.topics...), kgo.WithHooks(g), kgo.MetadataMaxAge(patience),
		kgo.SessionTimeout(sessionTimeout), kgo.HeartbeatInterval(time.Second),
		kgo.Balancers(kgo.RoundRobinBalancer(), kgo.RangeBalancer()), // Both are eager, so each grant is whole.
		kgo.OnPartitionsAssigned(g.assigned), kgo.OnPartitionsRevoked(g.revoked), kgo.OnPartitionsLost(g.lost),
	)
	if g.pattern != nil {
		options = append(options, kgo.ConsumeTopics(g.pattern.String()), kgo.ConsumeRegex())
	}
	return options
}

// notify has wake called whenever the grant changes.
func (g *group) notify(wake func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.wakers = append(g.wakers, wake)
}

// hold returns the current grant, which the caller must release. If there is none it may say why.
func (g *group) hold() (*grant, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.current != nil {
		g.current.holders.Add(1)
		return g.current, nil
	} else if g.trouble == nil && time.Since(g.since) > patience {
		return nil, g.explain(fmt.Errorf("group %q has not shared out its partitions yet", g.name))
	}
	return nil, g.trouble
}

// replace ends the current grant, and returns it.
func (g *group) replace(next *grant) (last *grant) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if last, g.current, g.since = g.current, next, time.Now(); last != nil {
		close(last.revoked)
	}
	if next != nil {
		g.trouble = nil
		maps.DeleteFunc(g.uncommitted, func(id partitionID, _ finished) bool { return !next.partitions[id] })
	}
	for _, wake := range g.wakers {
		wake()
	}
	return last
}

func (g *group) assigned(_ context.Context, _ *kgo.Client, topics map[string][]int32) {
	next := &grant{partitions: map[partitionID]bool{}, revoked: make(chan struct{})}
	for topic, numbers := range topics {
		for _, number := range numbers {
			next.partitions[partitionID{topic, number}] = true
		}
	}
	g.log.Info(fmt.Sprintf("its share of group %q is %d of the partitions", g.name, len(next.partitions)))
	g.replace(next)
}

func (g *group) lost(context.Context, *kgo.Client, map[string][]int32) { g.replace(nil) }

// revoked holds the rebalance up until the next owner can start exactly where this one stopped.
func (g *group) revoked(_ context.Context, member *kgo.Client, _ map[string][]int32) {
	last := g.replace(nil)
	if last == nil {
		return
	}
	released := make(chan struct{})
	go func() { last.holders.Wait(); close(released) }()
	var err error
	select {
	case <-g.leaving.Done():
		return
	case <-released:
	case <-time.After(handOverTime):
		err = fmt.Errorf("what was read is not finished after %s", handOverTime)
	}
	if err = cmp.Or(g.commit(member, last), err); err != nil {
		g.log.Warn(fmt.Sprintf("another member of group %q may read some messages again: %v", g.name, err))
	}
}

// OnGroupManageError implements kgo.HookGroupManageError.
func (g *group) OnGroupManageError(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.trouble = g.explain(fmt.Errorf("group %q: %w", g.name, err))
}

// leave commits what is finished, and gives the other members the partitions at once.
func (g *group) leave() {
	err := g.commitCurrent()
	if err != nil {
		g.log.Warn(fmt.Sprintf("group %q was not told of the last offsets; the next run does that: %v", g.name, err))
	}
	defer g.admin.Close()
	if g.beginLeaving(); !g.isMember() {
		return
	}
	if g.member.Close(); err == nil {
		_ = g.ask(context.Background(), func(ctx context.Context) error { // If this fails, the others wait for sessionTimeout.
			return broker.Leave(ctx, g.admin, g.name, g.instance)
		})
	}
}
