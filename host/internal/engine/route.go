package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
)

// A route is one task's side of an edge. It applies the edge's grouping.
type route struct {
	grouping topology.Grouping
	key      []int
	isCustom bool
	custom   component.Chooser
	computed *computed
	input    int
	lanes    []*lane   // One for each receiving task.
	away     *outbound // In their place, for an edge that is cut.

	turn   int              // The lane that a shuffle tries first.
	whole  int              // The lane that got the last batch whole.
	sent   []int64          // By lane, for a partial key.
	split  []*tuple.Builder // By lane.
	buffer tuple.Key
	values []tuple.Value
}

// owner returns which of tasks holds the keys of a group.
func owner(group, tasks int) int { return group * tasks / tuple.KeyGroups }

// send queues batch, and waits while the receivers are full.
func (r *route) send(ctx context.Context, batch tuple.Batch) error {
	batch.Input = r.input
	switch {
	case r.away != nil:
		return r.sendAway(&batch)
	case r.isCustom || r.computed != nil:
		return r.sendByKey(ctx, &batch)
	case len(r.lanes) == 1 || r.grouping == topology.Global:
		return r.spread(ctx, batch, r.lanes[:1])
	case r.grouping == topology.BatchGlobal:
		r.whole = (r.whole + 1) % len(r.lanes)
		return r.spread(ctx, batch, r.lanes[r.whole:r.whole+1])
	case r.grouping == topology.All:
		for i := range r.lanes {
			if err := r.spread(ctx, batch, r.lanes[i:i+1]); err != nil {
				return err
			}
		}
		return nil
	case r.grouping == topology.Fields || r.grouping == topology.PartialKey || r.grouping == topology.ByRequest:
		return r.sendByKey(ctx, &batch)
	default:
		return r.spread(ctx, batch, r.lanes)
	}
}

// spread deals batch out in slices, each to whichever of lanes has the least queued.
func (r *route) spread(ctx context.Context, batch tuple.Batch, lanes []*lane) error {
	share := (batch.Len() + len(lanes) - 1) / len(lanes)
	for start := 0; start < batch.Len(); {
		best, bestQueued, rows := -1, 0, 0
		for offset := range lanes {
			i := (r.turn + offset) % len(lanes)
			if queued, batchRows, hasRoom := lanes[i].load(); hasRoom && (best < 0 || queued < bestQueued) {
				best, bestQueued, rows = i, queued, batchRows
			}
		}
		if best < 0 {
			if err := lanes[0].awaitRoom(ctx); err != nil {
				return err
			}
			continue
		}
		end := min(start+min(share, rows), batch.Len())
		lanes[best].deliver(batch.Slice(start, end))
		start, r.turn = end, best+1
	}
	return nil
}

func (r *route) sendByKey(ctx context.Context, batch *tuple.Batch) error {
	if r.split == nil {
		r.sent = make([]int64, len(r.lanes))
		for range r.lanes {
			r.split = append(r.split, tuple.NewBuilder(batch.Width()))
		}
	}
	for row := range batch.Len() {
		switch {
		case r.isCustom || r.computed != nil:
			if err := r.eachChosen(batch, row, len(r.lanes), func(i int) { r.split[i].Copy(batch, row, row+1) }); err != nil {
				return err
			}
		case r.grouping == topology.ByRequest:
			r.split[request.Of(batch.Origin(row)).Home(len(r.lanes))].Copy(batch, row, row+1)
		default:
			r.buffer = batch.Key(r.buffer, row, r.key)
			r.split[r.choose(r.buffer.Group())].Copy(batch, row, row+1)
		}
	}
	for i, builder := range r.split {
		part := builder.Take()
		part.Input = r.input
		if err := r.spread(ctx, part, r.lanes[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// eachChosen calls give once for each of the tasks that a custom grouping or an expression chooses for a tuple.
func (r *route) eachChosen(batch *tuple.Batch, row, tasks int, give func(task int)) error {
	var chosen []int
	switch {
	case r.computed != nil:
		chosen = r.computed.choose(batch, row)
	case r.custom == nil:
		return fmt.Errorf("grouping %q has no Chooser", r.grouping)
	default:
		r.values = r.values[:0]
		for _, field := range r.key {
			r.values = append(r.values, batch.Value(row, field))
		}
		chosen = r.custom(r.values)
	}
	for nth, i := range chosen {
		if i < 0 || i >= tasks {
			return fmt.Errorf("grouping %q chose task %d, but the indexes are 0 to %d", r.grouping, i, tasks-1)
		} else if !slices.Contains(chosen[:nth], i) {
			give(i)
		}
	}
	return nil
}

func (r *route) choose(group int) int {
	tasks := len(r.lanes)
	chosen := owner(group, tasks)
	if r.grouping == topology.PartialKey {
		// The key also fixes a second task, and the less used of the two gets the tuple.
		if other := (chosen + 1 + group%(tasks-1)) % tasks; r.sent[other] < r.sent[chosen] {
			chosen = other
		}
		r.sent[chosen]++
	}
	return chosen
}

// appetite returns how many tuples the receivers would take as one batch each.
func (r *route) appetite() int {
	least := maxBatchRows
	if r.away != nil {
		return least
	}
	for _, l := range r.lanes {
		_, batchRows, _ := l.load()
		least = min(least, batchRows)
		if r.grouping == topology.Global {
			return least
		}
	}
	if r.grouping == topology.All || r.grouping == topology.BatchGlobal {
		return least
	}
	return least * len(r.lanes)
}
