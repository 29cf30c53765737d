package cluster

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/internal/lifetime"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
)

// A Term is one run of a host on one share. Its commits must take turns. Close it when the run has ended.
type Term struct {
	*grant
	member   *Member
	has      []bool // By partition.
	placer   store.Placer
	producer *kgo.Client
	timeout  time.Duration

	standings  map[int]*Standing // Of its own partitions, as they will be committed next.
	version    int64
	lastLetter uint64
	// These are the offsets after the last records that it has written.
	lettersEnd, boardEnd int64
	closed               chan struct{}
}

// Begin waits for a share, and makes the store a copy of it.
func (m *Member) Begin(ctx context.Context, t *topology.Topology) (*Term, error) {
	if own := charterOf(t); own.protocol() != m.charter.protocol() {
		return nil, refuse("the topology has been edited since this host joined the cluster:%s", m.charter.differences(own))
	}
	ctx, release := lifetime.Within(ctx, m.running)
	defer release(nil)
	m.setWaiting("the hosts are sharing out the partitions")
	g, err := m.awaitGrant(ctx)
	if err != nil {
		return nil, err
	}
	term := &Term{grant: g, member: m, has: make([]bool, m.partitions), placer: placerOf(t, m.partitions), standings: map[int]*Standing{}}
	term.closed = make(chan struct{})
	for _, partition := range g.own {
		term.has[partition] = true
	}
	ctx, release = lifetime.Within(ctx, g.recalled)
	defer release(nil)
	m.setWaiting("it is claiming its share")
	if err := term.takeOver(ctx); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		term.Close()
		return nil, err
	}
	m.setWaiting("")
	m.helpers.Go(term.keepTrimming)
	return term, nil
}

func placerOf(t *topology.Topology, partitions int) store.Placer {
	places := map[string]func(tuple.Key) int{}
	for _, n := range t.Nodes {
		places[n.Name] = func(key tuple.Key) int { return n.PartitionOf(key, partitions) }
	}
	return func(component string) func(tuple.Key) int { return places[component] }
}

// takeOver commits a claim to each log that it needs, and reads up to that. No earlier owner can commit anything after it.
func (t *Term) takeOver(ctx context.Context) error {
	m := t.member
	if err := t.fence(ctx); err != nil {
		return err
	}
	x, err := t.transact(ctx, func(x *transaction) error {
		for _, partition := range t.own {
			x.write(m.names.state, partition, []byte(claimKey), []byte(m.boardID()))
		}
		x.write(m.names.dead, 0, []byte(claimKey), []byte(m.Host))
		x.write(m.names.board, 0, []byte(claimKey), []byte(m.Host))
		return nil
	})
	if err != nil {
		return err
	}
	claims := map[int]int64{}
	for _, partition := range t.own {
		claims[partition] = x.written[place{m.names.state, partition}].end
	}
	if err := m.board.reach(ctx, x.written[place{m.names.board, 0}].end); err != nil {
		return err
	} else if err := t.agree(ctx); err != nil {
		return err
	}
	if m.Once && t.Board()[t.Home()].Round == t.Round { // An earlier run may have told the others that it has finished.
		t.recall(ErrRecalled)
		m.group.client.ForceRebalance()
		return ErrRecalled
	}
	for _, partition := range t.own {
		t.standings[partition] = t.Board()[partition].clone()
		t.version = max(t.version, t.standings[partition].Version)
	}
	if err := t.dropOthers(); err != nil {
		return err
	} else if err := t.restore(ctx, claims); err != nil {
		return err
	}
	return m.letters.reach(ctx, x.written[place{m.names.dead, 0}].end)
}

// agree makes the host's charter the cluster's, if what is stored allows that.
func (t *Term) agree(ctx context.Context) (err error) {
	m := t.member
	if m.cache.isSeed {
		if err := t.seed(ctx); err != nil {
			return err
		}
		// Its transactions have a timeout that would hold readers up if the host died alone.
		return ErrRecalled
	}
	now, stored := m.board.now()
	amended := m.charter
	if stored != nil {
		if amended, err = stored.amend(m.charter, now); err != nil || reflect.DeepEqual(amended, *stored) {
			return err
		}
	}
	_, err = t.transact(ctx, func(x *transaction) error { x.writeCharter(amended); return nil })
	return err
}

// Partitions returns how many the cluster has.
func (t *Term) Partitions() int { return len(t.has) }

// Own returns the partitions of the share, in order.
func (t *Term) Own() []int { return t.own }

// Home returns the first of them, which has what belongs to the host and to no key.
func (t *Term) Home() int { return t.own[0] }

// Has reports whether a partition is in the share.
func (t *Term) Has(partition int) bool { return partition >= 0 && t.has[partition] }

// Homes returns those of all the hosts that have a share, in order.
func (t *Term) Homes() (homes []int) {
	for _, s := range t.Shares {
		if len(s.Partitions) > 0 {
			homes = append(homes, s.Partitions[0])
		}
	}
	slices.Sort(homes)
	return homes
}

// Recalled ends when the run should commit what is under way and stop.
func (t *Term) Recalled() context.Context { return t.recalled }

// Within returns a context that also ends, with an Interruption or the reason to leave, when it is too late for that.
func (t *Term) Within(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	return lifetime.Within(ctx, t.lost)
}

// Close lets the next generation begin.
func (t *Term) Close() {
	t.member.setWaiting("its run is ending")
	t.holders.Done()
	if t.producer != nil {
		t.producer.Close()
	}
	// So that "dead" shows the last letters, and the last parcels are trimmed. What is late is left to the next run.
	ctx, cancel := context.WithTimeout(t.member.running, time.Second)
	defer cancel()
	_ = t.member.letters.reach(ctx, t.lettersEnd)
	_ = t.member.board.reach(ctx, t.boardEnd)
	close(t.closed)
}
