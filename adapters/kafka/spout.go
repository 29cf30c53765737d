package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/outage"
)

// A spout is one task. It reads those partitions that it owns and, in a group, that the group has granted.
type spout struct {
	*source
	emitter
	task  component.Task
	watch *surveyor

	first, heeded *survey
	grant         *grant // Nil unless it is a member of a group, and while that rebalances.
	partitions    map[partitionID]*partition
	shown         atomic.Pointer[map[partitionID]*partition] // A copy, for the surveyor.
	complete      bool                                       // partitions has all that it should.

	fetcher *fetcher
	arrived []arrival
	trouble error // Of the last fetch.
	ended   bool
}

func newSpout(d *source, task component.Task, watch *surveyor) *spout {
	s := &spout{source: d, emitter: newEmitter(d, task), task: task, watch: watch, first: watch.latest(), partitions: map[partitionID]*partition{}}
	if d.isMember() {
		d.group.notify(task.Wake)
	}
	watch.repeat(func(found *survey) {
		s.showLag(found)
		task.Wake()
	})
	return s
}

func (s *spout) Next(ctx context.Context, limit int) (component.Flow, error) {
	if s.task.Stopping() {
		return s.finish(), nil
	}
	if err := s.attend(ctx); err != nil {
		return component.Idle, err
	}
	if len(s.arrived) == 0 {
		s.arrived = s.fetcher.take()
	}
	if len(s.arrived) > 0 {
		return component.More, s.read(ctx, limit)
	}
	if !s.task.Once() || !s.complete {
		return component.Idle, nil
	}
	for _, p := range s.partitions {
		if p.next < p.limit {
			return component.Idle, nil
		}
	}
	s.ended = true
	return s.finish(), nil
}

func (s *spout) finish() component.Flow {
	s.watch.stop()
	s.showLag(s.watch.latest())
	s.release()
	return component.Done
}

// Rest keeps a deactivated topology from holding up its group.
func (s *spout) Rest(context.Context) (bool, error) {
	if s.grant != nil && s.grant.isRevoked() {
		s.release()
	}
	return true, nil
}

// release stops reading, and hands the partitions back once what was read of them is finished.
func (s *spout) release() {
	s.stopFetching()
	if s.grant != nil {
		s.afterFinish(s.grant.release)
	}
	s.grant, s.complete, s.partitions = nil, false, map[partitionID]*partition{}
	s.shown.Store(nil)
}

func (s *spout) stopFetching() {
	s.fetcher.close()
	s.fetcher, s.arrived = nil, nil
}

// attend acts on a new survey, or on news from the group.
func (s *spout) attend(ctx context.Context) error {
	if s.grant != nil && s.grant.isRevoked() {
		s.release()
	}
	var trouble error
	if s.isMember() && s.grant == nil {
		if s.grant, trouble = s.group.hold(); s.grant != nil {
			s.heeded = nil
		}
	}
	found := s.watch.latest()
	if found == s.heeded {
		return nil
	}
	if s.heeded = found; !s.isMember() || s.grant != nil {
		trouble = s.heed(ctx, found)
	}
	if trouble = cmp.Or(trouble, found.trouble, s.trouble); trouble != nil && !outage.Is(trouble) {
		return trouble
	}
	s.trouble = nil
	return s.task.Waiting(trouble)
}

func (s *spout) heed(ctx context.Context, found *survey) (trouble error) {
	defer s.showLag(found)
	added := map[partitionID]extent{}
	for id, at := range found.partitions {
		if p := s.partitions[id]; p != nil && p.topicID == at.topicID {
			trouble = cmp.Or(trouble, s.keepUp(ctx, p, at))
		} else if s.wants(id) {
			added[id] = at
		}
	}
	for id := range s.partitions {
		if _, exists := found.partitions[id]; !exists && found.trouble == nil && s.task.Once() {
			trouble = s.explain(fmt.Errorf("%s is gone", id))
		} else if !exists && found.trouble == nil {
			s.task.Log().Warn(fmt.Sprintf("%s has been deleted", id), component.Failure())
			delete(s.partitions, id)
			s.stopFetching()
		}
	}
	if err := s.add(ctx, added); err != nil {
		return err
	}
	s.complete = s.complete || found.trouble == nil
	s.shown.Store(new(maps.Clone(s.partitions)))
	if s.fetcher == nil && len(s.partitions) > 0 {
		var err error
		s.fetcher, err = newFetcher(&s.cluster, s.partitions, s.task.Wake)
		return cmp.Or(err, trouble)
	}
	return trouble
}

func (s *spout) wants(id partitionID) bool {
	_, wasThere := s.first.partitions[id]
	return (wasThere || !s.task.Once()) && (s.grant == nil || s.grant.partitions[id]) && s.task.Owns(id.stateKey())
}

func (s *spout) add(ctx context.Context, added map[partitionID]extent) (err error) {
	if len(added) == 0 {
		return nil
	}
	var commits kadm.OffsetResponses
	if s.group != nil {
		if commits, err = s.group.committed(ctx); err != nil {
			return err
		}
	}
	s.stopFetching()
	for id, at := range added {
		var committed *kadm.Offset
		if commit, has := commits.Lookup(id.topic, id.number); has && commit.At >= 0 {
			committed = &commit.Offset
		}
		p, err := s.place(id, at, committed)
		if err != nil {
			return err
		}
		if s.partitions[id] = p; p.next < at.begin { // One beyond the end may only be newer than the survey.
			s.clamp(p, at)
		}
		if err := s.save(p); err != nil {
			return err
		}
	}
	return nil
}

// keepUp notes how far a partition goes, and why it has not moved if it should have.
func (s *spout) keepUp(ctx context.Context, p *partition, at extent) error {
	before := p.surveyed
	p.end, p.surveyed = max(p.end, at.end), p.next
	if p.next != before || p.isRead() || len(s.arrived) > 0 || s.fetcher == nil || len(s.fetcher.fetched) > 0 {
		return nil
	}
	err := s.ask(ctx, func(ctx context.Context) (err error) {
		p.next, err = skipGap(ctx, s.watch.client, p.partitionID, at, p.next)
		return err
	})
	if p.next = max(before, min(p.next, p.limit)); p.next != before {
		return s.save(p)
	}
	return err
}

// read emits from the first partition that has arrived.
func (s *spout) read(ctx context.Context, limit int) error {
	arrived := &s.arrived[0]
	p := s.partitions[partitionID{arrived.topic, arrived.Partition}]
	if len(arrived.Records) == 0 || p == nil || !p.isOf(arrived.topicID) {
		if s.arrived = s.arrived[1:]; arrived.Err != nil {
			return s.recover(ctx, p, arrived.Err)
		}
		return nil
	}
	p.end = max(p.end, arrived.LastStableOffset)
	taken := s.emit(p, arrived.Records, limit)
	for _, record := range arrived.Records[:taken] {
		record.Recycle()
	}
	if arrived.Records = arrived.Records[taken:]; p.next >= p.limit {
		arrived.Records = nil
		s.fetcher.client.PauseFetchPartitions(map[string][]int32{p.topic: {p.number}})
	}
	return s.save(p)
}

// recover follows an error that the client would not get over. The next survey starts another fetcher.
func (s *spout) recover(ctx context.Context, p *partition, cause error) error {
	s.stopFetching()
	if p != nil {
		cause = fmt.Errorf("%s, offset %d: %w", p.partitionID, p.next, cause)
	}
	if loss := new(kgo.ErrDataLoss); p != nil && errors.As(cause, &loss) {
		s.clamp(p, extent{end: loss.ResetTo})
		return s.save(p)
	} else if p != nil && errors.Is(cause, kerr.OffsetOutOfRange) {
		if at, found := s.watch.renew(ctx).partitions[p.partitionID]; found && at.topicID == p.topicID {
			s.clamp(p, at)
		}
		return s.save(p)
	}
	if s.trouble = s.explain(cause); !outage.Is(s.trouble) {
		return s.trouble
	}
	return nil
}

// Unread implements component.Splitter.
func (s *spout) Unread() (splits []*tuple.Source) {
	for _, p := range s.partitions {
		if !p.caughtUp && !p.isRead() {
			splits = append(splits, p.source)
		}
		p.caughtUp = false
	}
	if !s.complete {
		splits = append(splits, nil)
	}
	return splits
}

func (s *spout) Close() error {
	s.watch.close()
	s.stopFetching()
	s.leave(s.task, s.ended)
	return nil
}
