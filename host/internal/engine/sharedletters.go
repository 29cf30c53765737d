package engine

import (
	"context"

	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/retry"
)

// delivered asks for the commit that says so, which also has the dead letters that the delivery has led to.
func (s *sharing) delivered(letters []store.Letter) (err error) {
	s.refusedMu.Lock()
	defer s.refusedMu.Unlock()
	for i := 0; i < len(letters) && err == nil; i++ {
		err = s.refused.AddLetter(&letters[i])
	}
	s.engine.touch()
	return err
}

// takeRefused must not overlap a delivery.
func (s *sharing) takeRefused() *store.Changes {
	taken := s.refused
	s.refused = store.Changes{}
	return &taken
}

// partitionOf returns the partition whose host must have one of a bolt's tuples, or -1 if any will do. task is the index of the one that had it.
func (s *sharing) partitionOf(n *node, task int, in *tuple.Batch, row int) int {
	switch edge := n.Edges[in.Input]; {
	case n.Alone || edge.Crossing == topology.ToFirst:
		return 0
	case edge.Crossing == topology.ToTask:
		return task % s.Partitions()
	case edge.Locator != nil:
		return topology.PartitionOfGroup(in.Key(nil, row, edge.Locator).Group(), s.Partitions())
	}
	return -1
}

// filing returns the partition that keeps a tuple which a task has not finished.
func (s *sharing) filing(t *task, in *tuple.Batch, row int) int {
	if s == nil {
		return 0
	} else if partition := s.partitionOf(t.node, t.index, in, row); s.Has(partition) {
		return partition
	}
	return s.Home()
}

// mayReplay is true on just one host for each dead letter.
func (s *sharing) mayReplay(number uint64, letter *store.Letter, w *way) bool {
	if s == nil {
		return true
	}
	one := w.batch(letter)
	partition := s.partitionOf(w.node, letter.Task, &one, 0)
	if partition < 0 {
		partition = cluster.HomeOfLetter(number)
	}
	return s.Has(partition)
}

// discardLetters removes them for all hosts, with a checkpoint.
func (s *sharing) discardLetters(ctx context.Context, chosen func(store.Letter) bool) (discarded int64, err error) {
	var numbers []uint64
	if err := s.engine.store.Letters(0, func(number uint64, letter store.Letter) (bool, error) {
		if chosen(letter) {
			numbers = append(numbers, number)
		}
		return true, nil
	}); err != nil {
		return 0, err
	}
	for {
		found, err := s.engine.send(ctx, &errand{before: func(pending *checkpoint) error {
			pending.changes.RemoveLetters(numbers)
			return nil
		}})
		if err != nil || !found.declined {
			return int64(len(numbers)), err
		} else if err := retry.Sleep(ctx, settling.Longest); err != nil {
			return 0, err
		}
	}
}
