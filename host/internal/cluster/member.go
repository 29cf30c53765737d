// Package cluster lets hosts share a topology through Kafka.
//
// Keys and splits are filed in partitions, which a consumer group deals out. A Term is one host's tenure of its share:
// it brings the local store up to date from the state topic, and commits each checkpoint as one transaction. That
// includes an offset of the group's generation, so Kafka refuses it once the share may have moved. What hosts must
// know of each other is on the board, a topic with a Standing for each partition. What to do with tuples is the engine's job.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/broker"
	"github.com/topohost/topohost/host/unstable/outage"
	"github.com/topohost/topohost/host/unstable/retry"
)

// patience is how long Kafka may be silent before that is said.
const patience = 5 * time.Second

// A Refusal says why this host may not join, or go on. Nothing is lost.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// An Interruption ends a Term, and says nothing against the next.
type Interruption struct{ Cause error }

func (i *Interruption) Error() string { return i.Cause.Error() }
func (i *Interruption) Unwrap() error { return i.Cause }

func isInterruption(err error) bool { return errors.As(err, new(*Interruption)) }

// Options say how to take part.
type Options struct {
	Kafka broker.Cluster
	// Host is this one's name, which it keeps from run to run and shares with no other.
	Host  string
	Store *store.Store
	Log   *slog.Logger
	// Once says that the hosts end together when the input has. All must agree on that.
	Once bool
	// Waiting is told now and then why Begin has no share yet. Its error ends that.
	Waiting func(cause error) error
}

// A Member is one host's place in a cluster. Call Leave when done.
type Member struct {
	Options
	names      names
	partitions int
	charter    charter
	admin      *kgo.Client
	group      group
	cache      cache
	board      board
	letters    follower
	waitingFor atomic.Pointer[string]

	// running ends at Leave, or with the reason that the host cannot go on.
	running context.Context //nolint:containedctx // It lasts as long as the Member.
	end     context.CancelCauseFunc
	helpers sync.WaitGroup
}

// Join makes the topics that t needs, and asks for a share.
func Join(ctx context.Context, t *topology.Topology, o Options) (_ *Member, err error) {
	m, err := connect(ctx, t, o)
	if err != nil {
		return nil, err
	}
	// A host that the others keep out has made no topic, and keeps what it has on disk.
	for _, step := range []func(context.Context) error{
		m.makeCommonTopics, m.openCache, m.followBoard, m.checkGroup, m.makeEdgeTopics, m.renewCache, m.joinGroup,
	} {
		if err := step(ctx); err != nil {
			m.Leave()
			return nil, err
		}
	}
	return m, nil
}

func connect(ctx context.Context, t *topology.Topology, o Options) (_ *Member, err error) {
	o.Kafka.Session = cmp.Or(o.Kafka.Session, broker.DefaultSession)
	o.Host = fmt.Sprintf("%.200s", plain(o.Host))
	m := &Member{Options: o, names: namesOf(t.Name, o.Kafka.Name)}
	m.charter = charterOf(t)
	m.running, m.end = context.WithCancelCause(context.Background())
	if err := m.ping(ctx); err != nil {
		return nil, err
	}
	m.admin, err = o.Kafka.Connect(kgo.MetadataMinAge(50 * time.Millisecond))
	return m, err
}

// ping has a client of its own, since those that are made after an answer take a closed connection for an outage, and not for a wrong login.
func (m *Member) ping(ctx context.Context) error {
	client, err := m.Kafka.Connect()
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, 2*patience, fmt.Errorf("it gave no answer for %s", 2*patience))
	defer cancel()
	if err := client.Ping(ctx); err != nil {
		return m.Kafka.Explain(cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// Leave has the share taken over at once. No Term may be open.
func (m *Member) Leave() {
	m.end(errors.New("the host has left the cluster"))
	m.leaveGroup()
	m.helpers.Wait()
	m.admin.Close()
}

// Name returns that of the cluster.
func (m *Member) Name() string { return m.names.group }

// explain makes an Interruption of an error of Kafka's that may pass.
func (m *Member) explain(err error) error {
	if err == nil || isInterruption(err) {
		return err
	} else if err = m.Kafka.Explain(err); outage.Is(err) {
		return &Interruption{err}
	}
	return err
}

// persist repeats a call for a while, since a cluster that has just started, or just been changed, fails some.
func (m *Member) persist(ctx context.Context, call func(context.Context, *kadm.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, 6*patience)
	defer cancel()
	isRefusal := func(err error) bool { return errors.As(err, new(*Refusal)) }
	mayPass := func(err error) bool { return !isRefusal(err) && isInterruption(m.explain(err)) }
	err := retry.Every(50*time.Millisecond).While(ctx, mayPass, func() error { return call(ctx, kadm.NewClient(m.admin)) })
	if isRefusal(err) {
		return err
	}
	return m.Kafka.Explain(err)
}
