package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/sync/errgroup"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/unstable/broker"
)

// transactionTimeout ends a term whose commit takes longer. The next one finds out whether it was made.
const transactionTimeout = 30 * time.Second

type place struct {
	topic     string
	partition int
}

// A span is the offsets of the records that a transaction has written to one place.
type span struct{ first, end int64 }

// A transaction takes effect whole or not at all.
type transaction struct {
	*Term
	ctx  context.Context //nolint:containedctx // It lasts for one call.
	fail context.CancelCauseFunc
	// arrived is the promise of every record. The client calls it one at a time, and written may be read after a flush.
	arrived func(*kgo.Record, error)
	written map[place]span

	records []kgo.Record // Room for more, since one allocation for each would keep the collector busy.
	bytes   []byte
}

// fence ends any transaction that a host whose first partition is now ours has left open, and connects in its place.
// Without that, readers would wait behind a dead host's records until the transaction timed out.
func (t *Term) fence(ctx context.Context) (err error) {
	m := t.member
	if t.timeout = transactionTimeout; m.cache.isSeed {
		t.timeout = seedTimeout
	}
	if t.producer, err = m.Kafka.Connect(append(broker.Transactional(m.names.transactor(t.Home()), t.timeout),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(maxBatchBytes), kgo.MaxBufferedRecords(200_000),
		kgo.MaxBufferedBytes(2*maxBatchBytes), kgo.MetadataMinAge(50*time.Millisecond), kgo.UnknownTopicRetries(100))...); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	if err := m.confirm(ctx, t.grant); err != nil {
		return m.explain(err)
	}
	var all errgroup.Group
	for _, partition := range t.own {
		all.Go(func() error { return m.fenceOne(ctx, m.names.transactor(partition)) })
	}
	return m.explain(all.Wait())
}

func (m *Member) fenceOne(ctx context.Context, id string) error {
	request := kmsg.NewPtrInitProducerIDRequest()
	request.TransactionalID, request.TransactionTimeoutMillis = &id, int32(transactionTimeout.Milliseconds())
	return broker.Persist(ctx, func() error {
		answer, err := request.RequestWith(ctx, m.admin)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(answer.ErrorCode)
	})
}

// transact commits what fill writes, provided that the group is still in the term's generation. After an error the term is over.
func (t *Term) transact(ctx context.Context, fill func(*transaction) error) (*transaction, error) {
	m, x := t.member, &transaction{Term: t, written: map[place]span{}}
	x.ctx, x.fail = context.WithCancelCause(ctx)
	defer x.fail(nil)
	giveUp := time.AfterFunc(t.timeout, func() { x.fail(m.explain(fmt.Errorf("a transaction was not finished within %s", t.timeout))) })
	defer giveUp.Stop()
	warn := time.AfterFunc(patience, func() {
		m.Log.Warn("waiting: "+m.explain(fmt.Errorf("a transaction has taken over %s", patience)).Error(), component.Failure())
	})
	defer warn.Stop()
	x.arrived = x.noteArrival

	err := m.explain(t.producer.BeginTransaction())
	if err == nil {
		err = fill(x)
	}
	// The records must be in the log before the generation is checked, so that they are before any heir's claim.
	if err == nil {
		err = x.flush()
	}
	if err == nil {
		err = m.explain(x.checkGeneration())
	}
	if err == nil {
		err = m.explain(t.producer.EndTransaction(x.ctx, kgo.TryCommit))
	}
	if err != nil {
		err = cmp.Or(context.Cause(x.ctx), err)
	}
	if errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.ProducerFenced) || errors.Is(err, kerr.InvalidProducerEpoch) {
		err = errFenced
	}
	return x, err
}

var errFenced = &Interruption{errors.New("a checkpoint was refused by Kafka, since this host's share may have been taken over")}

func (x *transaction) checkGeneration() error {
	m := x.member
	offset := kmsg.NewTxnOffsetCommitRequestTopicPartition()
	offset.Partition, offset.Offset = int32(x.Home()), max(x.written[place{m.names.state, x.Home()}].end, m.cache.Offsets[x.Home()])
	commit := kmsg.NewPtrTxnOffsetCommitRequest()
	commit.TransactionalID, commit.Group = m.names.transactor(x.Home()), m.names.group
	commit.Generation, commit.MemberID, commit.InstanceID = x.generation, x.memberID, &m.Host
	commit.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: m.names.state, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{offset}}}
	return broker.CommitOffsets(x.ctx, x.producer, commit)
}

func (x *transaction) noteArrival(r *kgo.Record, err error) {
	if err != nil {
		x.fail(x.member.explain(fmt.Errorf("topic %s: %w", r.Topic, err)))
		return
	}
	at := place{r.Topic, int(r.Partition)}
	s, more := x.written[at]
	if s.end = r.Offset + 1; !more {
		s.first = r.Offset
	}
	x.written[at] = s
}

// write keeps key and value until the transaction ends.
func (x *transaction) write(topic string, partition int, key, value []byte) {
	if len(x.records) == cap(x.records) {
		x.records = make([]kgo.Record, 0, min(max(8, 2*cap(x.records)), 1024))
	}
	x.records = append(x.records, kgo.Record{Topic: topic, Partition: int32(partition), Key: key, Value: value})
	x.producer.Produce(x.ctx, &x.records[len(x.records)-1], x.arrived)
}

func (x *transaction) flush() error {
	err := x.producer.Flush(x.ctx)
	return cmp.Or(context.Cause(x.ctx), x.member.explain(err))
}

// log writes a change of state.
func (x *transaction) log(e *store.Entry) error {
	if !x.Has(e.Partition) {
		return fmt.Errorf("%q has changed state that belongs to another host, so it cannot run in a cluster", e.Component)
	}
	if size := len(e.Key) + len(e.Value); size > MaxTupleBytes {
		return fmt.Errorf("%q has %d bytes of state under one key, and a cluster takes %d", e.Component, size, MaxTupleBytes)
	} else if size > cap(x.bytes)-len(x.bytes) {
		x.bytes = make([]byte, 0, max(size, 64<<10))
	}
	start := len(x.bytes)
	x.bytes = append(append(x.bytes, e.Key...), e.Value...)
	key, value := x.bytes[start:][:len(e.Key)], x.bytes[start+len(e.Key):]
	if len(value) == 0 {
		value = nil
	}
	x.write(x.member.names.state, e.Partition, key, value)
	return nil
}

// noteLogged follows the commit.
func (x *transaction) noteLogged(h *holding) {
	for _, partition := range x.own {
		h.Offsets[partition] = max(h.Offsets[partition], x.written[place{x.member.names.state, partition}].end)
	}
	h.At = time.Now()
}

func (x *transaction) writeCharter(c charter) {
	encoded, _ := json.Marshal(c)
	x.write(x.member.names.board, 0, []byte(charterKey), encoded)
}

func (x *transaction) writeStandings() error {
	for partition, s := range x.standings {
		encoded, err := msgpack.Marshal(s)
		if err != nil {
			return err
		}
		x.write(x.member.names.board, 0, []byte(strconv.Itoa(partition)), encoded)
	}
	return nil
}
