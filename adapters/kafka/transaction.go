package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/broker"
	"github.com/topohost/topohost/host/unstable/capability"
)

// transactionTimeout is how long the open transaction of a host that died and stays down holds back readers.
const transactionTimeout = 2 * time.Minute

// A poster is a task that leaves its messages in the checkpoint.
type poster struct {
	*composer
	data []byte
}

func (p *poster) Process(ctx context.Context, in tuple.Batch) (err error) {
	p.data, _, err = p.compose(ctx, p.data[:0], &in)
	p.task.Post(p.data)
	return err
}

// Close hides the sink's, whose clients outlast a task.
func (*poster) Close() error { return nil }

// A mark names a delivery. Its transaction leaves that name in the offsets of a group, the only place in
// Kafka that takes a note atomically with messages and needs no topic of its own.
type mark struct {
	Transactor string `msgpack:"transactor"`
	Delivery   string `msgpack:"delivery"`
	// Version is set in a cluster, where it is also the name, and the transactional ID is the lane's.
	Version int64 `msgpack:"version,omitempty"`
}

// isIn reports whether a group has the note of the delivery, or in a cluster that of a later one.
func (m mark) isIn(offsets kadm.OffsetResponses) bool {
	return slices.ContainsFunc(offsets.Sorted(), func(note kadm.OffsetResponse) bool {
		version, err := strconv.ParseInt(note.Metadata, 10, 64)
		return note.Metadata == m.Delivery || m.Version != 0 && err == nil && version > m.Version
	})
}

func (s *sink) Mark(ctx context.Context, _ []byte) ([]byte, error) {
	m := mark{Transactor: s.transactor.ownID(), Delivery: rand.Text()}
	if turn, clustered := capability.TurnOf(ctx); clustered {
		m = mark{s.transactor.laneID(turn), strconv.FormatInt(turn.Version, 10), turn.Version}
	}
	s.transactor.untried = m
	return msgpack.Marshal(m)
}

func (s *sink) Deliver(ctx context.Context, encodedMark, data []byte) error {
	var m mark
	if err := msgpack.Unmarshal(encodedMark, &m); err != nil || m.Transactor == "" {
		return posted.ErrForeignMark
	}
	err := s.transactor.deliver(ctx, m, data)
	if err != nil {
		s.transactor.disconnect()
	}
	return err
}

// Reset leaves Kafka alone: others may have read the messages.
func (*sink) Reset(context.Context) error { return nil }

// refused names the topic of a message that was not written.
func (s *sink) refused(r *kgo.Record, cause error) error {
	return s.explain(fmt.Errorf("topic %s: %w", r.Topic, cause))
}

// A transactor writes a sink's deliveries, one at a time.
type transactor struct {
	*sink
	opened  sync.Once
	failure error

	client  *kgo.Client // Nil after any failure.
	id      string      // Of client.
	untried mark        // A delivery that nobody can have made without fencing client.
}

// ownID only serves open in a cluster, where it must be no lane's: connecting would fence that lane's host.
func (t *transactor) ownID() string {
	if t.transactorID != nil {
		return t.transactorID.Text
	}
	return identity(t.plan)
}

func (t *transactor) laneID(turn capability.Turn) string {
	if t.transactorID != nil {
		return fmt.Sprintf("%s.%d", t.transactorID.Text, turn.Lane)
	}
	return fmt.Sprintf("%s.sink.%s.%d", turn.Cluster, t.plan.Name, turn.Lane)
}

// open finds out at the start whether transactions are allowed.
func (t *transactor) open(ctx context.Context) error {
	t.opened.Do(func() {
		t.failure = t.atStart(ctx, t.topics.client, func(ctx context.Context) error {
			_, err := t.wasDelivered(ctx, mark{Transactor: t.ownID()})
			return err
		})
		if t.failure != nil && ctx.Err() == nil {
			hint := ""
			if len(t.topics.client.DiscoveredBrokers()) < 3 {
				hint = "With fewer than 3 brokers up, a cluster needs a lower transaction.state.log.replication.factor and transaction.state.log.min.isr. "
			}
			t.failure = fmt.Errorf("cannot use transactions: %w\n%s\"transactions\": false writes at least once without them", t.failure, hint)
		}
	})
	return t.failure
}

// connect ends any transaction that an earlier client left open, and keeps that client from writing more.
func (t *transactor) connect(ctx context.Context, id string) (err error) {
	if t.client != nil && t.id == id {
		return nil
	}
	t.disconnect()
	t.id = id
	if t.client, err = t.newProducer(append(broker.Transactional(id, transactionTimeout),
		kgo.MaxBufferedRecords(flightBytes/recordBytes), kgo.MaxBufferedBytes(maxMessageBytes))...); err != nil {
		return err
	}
	if _, _, err = t.client.ProducerID(ctx); err != nil {
		t.disconnect()
	}
	return err
}

func (t *transactor) disconnect() {
	if t.client != nil {
		t.client.Close()
		t.client = nil
	}
}

// wasDelivered connects before it says no, so the answer holds until the client is fenced.
//
// A woken host first looks without connecting, to leave the lane's new host alone. If it fences
// that one all the same, the delivery there fails as Unavailable and is tried again with a new client.
func (t *transactor) wasDelivered(ctx context.Context, m mark) (bool, error) {
	if m.Version != 0 {
		if offsets, err := kadm.NewClient(t.topics.client).FetchOffsets(ctx, m.Transactor); err == nil && m.isIn(offsets) {
			return true, nil
		}
	}
	if err := t.connect(ctx, m.Transactor); err != nil {
		return false, err
	}
	offsets, err := fetchOffsets(ctx, t.client, m.Transactor)
	return m.isIn(offsets), err
}

func (t *transactor) deliver(ctx context.Context, m mark, data []byte) error {
	if err := t.topics.open(); err != nil {
		return err
	}
	isRepeat, done := t.untried != m, false
	if t.untried = (mark{}); isRepeat || t.client == nil || t.id != m.Transactor {
		if err := t.ask(ctx, func(ctx context.Context) (err error) { done, err = t.wasDelivered(ctx, m); return err }); err != nil || done {
			return err
		}
		if err := t.topics.renewFor(ctx, data); err != nil {
			return err
		}
	}
	if err := t.client.BeginTransaction(); err != nil {
		return t.explain(err)
	}
	ends, err := t.produce(ctx, data)
	if err != nil {
		t.abort(ctx)
		return err
	}
	return t.ask(ctx, func(ctx context.Context) error {
		if err := t.record(ctx, m, ends); err != nil {
			return err
		}
		return t.client.EndTransaction(ctx, kgo.TryCommit)
	})
}

// abort spares readers the wait for a transaction that will not be committed. If it fails, the next client does that.
func (t *transactor) abort(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if t.client.AbortBufferedRecords(ctx) == nil {
		_ = t.client.EndTransaction(ctx, kgo.TryAbort)
	}
}

// produce returns the offset after the last message in each partition. It gives up when none has arrived for some time.
func (t *transactor) produce(ctx context.Context, data []byte) (map[partitionID]int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var moving atomic.Bool
	go func() {
		for tick := time.Tick(patience); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-tick:
				if !moving.Swap(false) {
					cancel(t.explain(errSilent))
				}
			}
		}
	}()
	ends := map[partitionID]int64{}
	var last kgo.Record
	noteLast := func() { ends[partitionID{last.Topic, last.Partition}] = last.Offset + 1 }
	arrived := func(r *kgo.Record, err error) { // The client calls this one at a time.
		if err != nil {
			cancel(t.refused(r, err))
			return
		} else if last.Topic != "" && (r.Partition != last.Partition || r.Topic != last.Topic) {
			noteLast()
		}
		if last.Topic, last.Partition, last.Offset = r.Topic, r.Partition, r.Offset; !moving.Load() {
			moving.Store(true)
		}
	}
	var flights []*flight
	for rest := parcel(data); len(rest) > 0 && ctx.Err() == nil; {
		for ; len(flights) > 0 && flights[0].left.Load() == 0; flights = flights[1:] {
			flights[0].recycle()
		}
		flights = append(flights, rest.board(1024))
		flights[len(flights)-1].send(ctx, t.client, arrived, func() {})
	}
	if err := t.client.Flush(ctx); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(context.Cause(ctx), t.explain(err))
	}
	noteLast()
	return ends, nil
}

// record adds the delivery's note to the transaction. The offsets are how far it has written, so the group shows no lag to speak of.
func (t *transactor) record(ctx context.Context, m mark, ends map[partitionID]int64) error {
	commit := kmsg.NewPtrTxnOffsetCommitRequest()
	commit.TransactionalID, commit.Group = t.id, t.id
	for id, end := range ends {
		offset := kmsg.NewTxnOffsetCommitRequestTopicPartition()
		offset.Partition, offset.Offset, offset.Metadata = id.number, end, &m.Delivery
		commit.Topics = append(commit.Topics, kmsg.TxnOffsetCommitRequestTopic{Topic: id.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{offset}})
	}
	return broker.CommitOffsets(ctx, t.client, commit)
}
