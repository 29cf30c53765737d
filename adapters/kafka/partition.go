package kafka

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/capability"
)

// A partition is one that a task reads.
type partition struct {
	partitionID
	key     tuple.Key
	source  *tuple.Source
	topicID kadm.TopicID

	next  int64
	end   int64 // As far as is known.
	limit int64 // Where a run under --once stops.
	saved atomic.Int64

	surveyed int64 // next, at the last survey.
	caughtUp bool  // Since Unread was last called.
}

// A position is a partition's state.
type position struct {
	Offset int64 `msgpack:"offset"`
	// TopicID tells a topic from an earlier one of its name.
	TopicID string `msgpack:"topic_id"`
}

// stateKey spaces the partitions of a topic evenly among the key groups, where a hash would leave some tasks idle.
func (id partitionID) stateKey() tuple.Key {
	key := tuple.TextKey(id.topic)
	group := (key.Group() + int(bits.Reverse32(uint32(id.number))/(1<<32/tuple.KeyGroups))) % tuple.KeyGroups
	key[0], key[1] = byte(group>>8), byte(group)
	return tuple.AppendCanonical(key, tuple.AppendInt(nil, int64(id.number)))
}

// splitOf numbers the partition of a stateKey. Each topic starts at its own hash, or the first host would have every partition 0.
func splitOf(key tuple.Key) int {
	values := tuple.NewReader(key.Values())
	first := tuple.KeyOf(nil, values.Next()).Group()
	number, _ := values.Next().Int()
	return first + int(number)
}

// isOf tells the partition from one of a topic that has replaced its own. Older brokers give no ID.
func (p *partition) isOf(topicID kadm.TopicID) bool {
	return topicID == p.topicID || topicID == kadm.TopicID{}
}

func (p *partition) isRead() bool { return p.next >= min(p.end, p.limit) }

// place decides where to read a partition from. committed is the group's offset, if it has one.
func (s *spout) place(id partitionID, at extent, committed *kadm.Offset) (*partition, error) {
	p := &partition{
		partitionID: id, key: id.stateKey(), source: &tuple.Source{Spout: s.plan.Name, Place: id.String() + ", offset"},
		topicID: at.topicID, next: at.begin, end: at.end, limit: math.MaxInt64, surveyed: -1,
	}
	if first := s.first.partitions[id]; s.task.Once() {
		if p.limit = first.end; first.topicID != at.topicID { // The topic that replaced it may never get that far.
			p.limit = at.end
		}
	}
	var stored position
	encoded, err := s.task.State().Get(p.key)
	if err == nil && encoded != nil {
		err = msgpack.Unmarshal(encoded, &stored)
	}
	isOwn := committed != nil && committed.Metadata == s.signature()
	// A cluster commits after its state, so that can only be missing after --fresh, of which this host may never have heard.
	isFresh := s.fixed.Fresh || s.plan.Clustered
	switch log := s.task.Log(); {
	case err != nil:
		return nil, fmt.Errorf("cannot read the position in %s: %w", id, err)
	case encoded != nil && stored.TopicID != hex.EncodeToString(at.topicID[:]):
		log.Warn(fmt.Sprintf("%s is not the one that was read before, so it is read from its beginning", id))
	case encoded != nil && (committed == nil || isOwn || committed.At <= stored.Offset):
		if p.next = stored.Offset; committed != nil && !isOwn && committed.At < p.next {
			log.Info(fmt.Sprintf("%s goes on from offset %d, as the state says, and not from the group's %d", id, p.next, committed.At))
		}
	case committed != nil && (!isOwn || !isFresh):
		if p.next = committed.At; encoded == nil && !s.resumed.Swap(true) {
			log.Info(fmt.Sprintf("it goes on from the offsets of group %s, such as %d in %s", s.groupID, p.next, id))
		}
	default:
		p.next = max(p.next, s.fixed.Offsets[id.topic][id.number])
	}
	return p, nil
}

// clamp moves a position that is outside what Kafka has.
func (s *spout) clamp(p *partition, at extent) {
	if p.next < at.begin {
		s.task.Log().Warn(fmt.Sprintf("%s: offsets %d to %d were deleted before they were read", p.partitionID, p.next, at.begin-1), component.Failure())
		if meter, is := s.task.(component.Meter); is {
			meter.Count("missed", float64(at.begin-p.next))
		}
		p.next = at.begin
	} else if p.next > at.end {
		s.task.Log().Warn(fmt.Sprintf("%s ends at offset %d, but was read up to %d: Kafka has lost messages. It goes on from the end",
			p.partitionID, at.end, p.next), component.Failure())
		if p.next = at.end; s.task.Once() {
			p.limit = min(p.limit, at.end)
		}
	}
	p.end = at.end
}

func (s *spout) afterFinish(action func()) {
	if committer, is := s.task.(capability.Committer); is {
		committer.AfterFinish(action)
	} else {
		s.task.AfterCommit(action)
	}
}

// save puts a partition's position in the next checkpoint, and has the group told after that.
func (s *spout) save(p *partition) error {
	p.saved.Store(p.next)
	p.caughtUp = p.caughtUp || p.isRead()
	if s.group != nil {
		done := finished{p.topicID, p.next}
		s.afterFinish(func() { s.group.note(p.partitionID, done) })
	}
	encoded, _ := msgpack.Marshal(position{p.next, hex.EncodeToString(p.topicID[:])})
	return s.task.State().Set(p.key, encoded)
}
