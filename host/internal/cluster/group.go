package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topohost/topohost/host/unstable/broker"
)

// handOverTime is how long a host may take to commit what is under way when its share is recalled. The next owner does the rest again.
const handOverTime = 3 * time.Second

// ErrRecalled is the usual end of a Term.
var ErrRecalled = &Interruption{errors.New("the hosts have changed")}

var (
	errTwin    = errors.New("another process has taken this host's place in the cluster; a state folder must not be copied to a machine of the same name")
	errDropped = &Interruption{errors.New("this host cannot reach Kafka, or was not heard from in time, so its share may have been taken over")}
)

// A group is the membership. Its client fetches nothing.
type group struct {
	client *kgo.Client
	dealt  deal // It is the client's, from one call to the next.

	mu      sync.Mutex
	current *grant // Nil between generations.
	last    deal
	trouble error
	changed chan struct{} // It is closed and replaced.
}

// A grant is a host's share in one generation.
type grant struct {
	deal
	own        []int
	memberID   string
	generation int32

	// recalled ends when the share is to be handed back, and lost when it is too late to commit.
	recalled, lost context.Context //nolint:containedctx // They last as long as the grant.
	recall, lose   context.CancelCauseFunc
	holders        sync.WaitGroup
}

func (m *Member) joinGroup(context.Context) (err error) {
	m.group.changed = make(chan struct{})
	m.group.client, err = m.Kafka.Connect(append(broker.Membership(m.names.group, m.Host),
		kgo.ConsumeTopics(m.names.state), kgo.Balancers(balancer{m}),
		kgo.SessionTimeout(m.Kafka.Session), kgo.HeartbeatInterval(500*time.Millisecond), kgo.WithHooks(groupHook{m}),
		kgo.OnPartitionsAssigned(m.assigned), kgo.OnPartitionsRevoked(m.revoked), kgo.OnPartitionsLost(m.dropped),
	)...)
	return err
}

func (m *Member) assigned(_ context.Context, client *kgo.Client, _ map[string][]int32) {
	g := &grant{deal: m.group.dealt}
	g.memberID, g.generation = client.GroupMetadata()
	g.lost, g.lose = context.WithCancelCause(m.running)
	g.recalled, g.recall = context.WithCancelCause(g.lost)
	for _, s := range g.Shares {
		if s.Host == m.Host {
			g.own = s.Partitions
		}
	}
	if last := m.group.replace(g); last != nil {
		last.lose(ErrRecalled)
	}
}

// revoked holds the next generation up while the host commits.
func (m *Member) revoked(context.Context, *kgo.Client, map[string][]int32) {
	g := m.group.replace(nil)
	if g == nil {
		return
	}
	g.recall(ErrRecalled)
	go func() {
		g.holders.Wait()
		g.lose(ErrRecalled)
	}()
	select {
	case <-g.lost.Done():
	case <-time.After(handOverTime):
		g.lose(ErrRecalled)
	}
}

func (m *Member) dropped(context.Context, *kgo.Client, map[string][]int32) {
	if g := m.group.replace(nil); g != nil {
		g.lose(errDropped)
	}
}

func (g *group) replace(next *grant) (last *grant) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if last, g.current = g.current, next; next != nil {
		g.last, g.trouble = next.deal, nil
	}
	close(g.changed)
	g.changed = make(chan struct{})
	return last
}

type groupHook struct{ *Member }

// OnGroupManageError implements kgo.HookGroupManageError.
func (h groupHook) OnGroupManageError(err error) {
	switch explained := h.explain(fmt.Errorf("group %s: %w", h.Name(), err)); {
	case errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.IllegalGeneration): // It just joins again.
	case errors.Is(err, kerr.InconsistentGroupProtocol):
		h.end(h.refuseAsUnlike(h.running))
	case errors.Is(err, kerr.FencedInstanceID):
		h.end(errTwin)
	case errors.Is(err, kerr.InvalidSessionTimeout):
		h.end(refuse("the brokers do not allow a session of %s; see their group.min.session.timeout.ms", h.Kafka.Session))
	case !isInterruption(explained):
		h.end(explained)
	default:
		h.group.mu.Lock()
		defer h.group.mu.Unlock()
		h.group.trouble = explained
	}
}

// awaitGrant returns one that has partitions, whose holders include the caller.
func (m *Member) awaitGrant(ctx context.Context) (*grant, error) {
	for stoodBy := false; ; {
		m.group.mu.Lock()
		g, changed, trouble := m.group.current, m.group.changed, m.group.trouble
		if g != nil && len(g.own) > 0 && g.recalled.Err() == nil {
			g.holders.Add(1)
			m.group.mu.Unlock()
			return g, nil
		} else if m.group.mu.Unlock(); g != nil && len(g.own) == 0 && !stoodBy {
			stoodBy = true
			m.Log.Info(fmt.Sprintf("standing by: the cluster has more hosts than its %d partitions", m.partitions))
		} else if g == nil && trouble != nil {
			if err := m.Waiting(trouble); err != nil {
				return nil, err
			}
		}
		select {
		case <-changed:
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// confirm asks Kafka whether a grant still holds, so that a host which was frozen does not fence its heirs.
func (m *Member) confirm(ctx context.Context, g *grant) error {
	beat := kmsg.NewPtrHeartbeatRequest()
	beat.Group, beat.Generation, beat.MemberID, beat.InstanceID = m.names.group, g.generation, g.memberID, &m.Host
	answer, err := beat.RequestWith(ctx, m.admin)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(answer.ErrorCode)
}

func (m *Member) leaveGroup() {
	if m.group.client == nil {
		return
	}
	// Closing waits for a join, which may wait for another host's session.
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		m.group.client.Close()
	}()
	select {
	case <-closed:
	case <-time.After(time.Second):
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if !errors.Is(context.Cause(m.running), errTwin) {
		_ = broker.Leave(ctx, m.admin, m.names.group, m.Host) // If this fails, the others wait for this host's session.
	}
}
