package engine

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
)

// An inlet is the spout, in a task of no component, that brings a cut edge from its topic to the bolt's tasks.
type inlet struct {
	receiver
	task    *task
	name    string
	arrived chan []cluster.Parcel
	// exhausted says that no host will send any more, under --once.
	exhausted atomic.Bool
	busy      atomic.Bool

	parcels  []cluster.Parcel
	unpacker // Of the first of them, if it has been begun.

	mu        sync.Mutex
	positions map[int]cluster.Position // By partition.
}

// cross leads one of a bolt's inputs through its topic.
func (s *sharing) cross(n *node, input int) error {
	edge, from, to := *n.Edges[input], n.producers[input], receiver{n, input}
	for _, t := range from.tasks {
		t.addRoutes(n.Edges[input], input, n, func(r *route, first, upTo int) { r.away = t.newOutbound(to, first, upTo) })
	}
	in := &inlet{receiver: to, name: cluster.EdgeName(n.Node, input), arrived: make(chan []cluster.Parcel, 1)}
	planned := &topology.Node{Plan: component.Plan{
		Name: "__" + in.name, IsSpout: true, Parallelism: 1, Settings: component.DefaultSettings, Outputs: []component.Stream{n.Inputs[input].Stream},
	}}
	planned.TaskIDs = map[string][]int{planned.Name: from.ids[:1]}
	var err error
	if in.task, err = newTask(s.engine, &node{Node: planned, current: planned}, planned, 0); err != nil {
		return err
	}
	if edge.Stream = 0; edge.Crossing == topology.ToTask {
		edge.Grouping = topology.Direct
	}
	in.task.connect(&edge, input, n)
	in.task.inlet, in.positions, s.inlets = in, s.Taken(in.name), append(s.inlets, in)
	return nil
}

func (in *inlet) fetch(ctx context.Context) error {
	return in.task.engine.Term.Receive(ctx, in.name, in.taken(), func(parcels []cluster.Parcel) {
		select {
		case in.arrived <- parcels:
			in.task.Wake()
		case <-ctx.Done():
		}
	})
}

// Next can stop within a parcel, since a slow bolt may need minutes for one.
func (in *inlet) Next(_ context.Context, limit int) (component.Flow, error) {
	if in.task.Stopping() || in.exhausted.Load() {
		return component.Idle, nil
	} else if len(in.parcels) == 0 && len(in.arrived) > 0 {
		in.parcels = <-in.arrived
	} else if len(in.parcels) == 0 {
		in.busy.Store(false)
		return component.Idle, nil
	}
	in.busy.Store(true)
	for room := queueBytes; len(in.parcels) > 0 && limit > 0 && room > 0; {
		p := in.parcels[0]
		emitted, err := in.emit(&p, limit)
		if err != nil {
			return component.Idle, fmt.Errorf("offset %d of partition %d is damaged: %w", p.Offset, p.Partition, err)
		}
		limit, room = limit-emitted, room-len(p.Data)
	}
	return component.More, nil
}

func (in *inlet) emit(p *cluster.Parcel, limit int) (emitted int, err error) {
	stream, at := &in.task.streams[0].Stream, in.positions[p.Partition]
	if in.Len() == 0 {
		in.unpacker = unpacker{Reader: tuple.NewReader(p.Data)}
		for skipped := tuple.NewBuilder(len(stream.Fields)); skipped.Len() < at.Row && err == nil; {
			err = in.next(skipped, stream)
		}
	}
	for out := in.output(p); emitted < limit && in.Len() > 0 && err == nil; emitted++ {
		err = in.next(out, stream)
	}
	if at.Offset, at.Row, at.Tuples = p.Offset, at.Row+emitted, at.Tuples+int64(emitted); in.Len() == 0 {
		at.Offset, at.Row, at.Bytes = p.Offset+1, 0, at.Bytes+int64(len(p.Data))
		in.parcels[0], in.parcels = cluster.Parcel{}, in.parcels[1:]
		defer in.task.engine.attention.send() // A wave may be waiting for it.
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.positions[p.Partition] = at
	return emitted, err
}

// output returns where a parcel's tuples go. Every partition has a copy of those for all tasks, and a host needs one.
func (in *inlet) output(p *cluster.Parcel) *tuple.Builder {
	t := in.task
	switch stream := t.streams[0]; {
	case in.node.Edges[in.input].Crossing == topology.ToAll && p.Partition != t.engine.Term.Home():
		t.engine.touch()
		return tuple.NewBuilder(len(stream.Fields))
	case stream.direct != nil:
		return t.use(stream.direct[in.node.tasks[p.Task%len(in.node.tasks)].taskID])
	}
	return t.Output(0)
}

// taken returns how far it has emitted, or nil if it is nil.
func (in *inlet) taken() map[int]cluster.Position {
	if in == nil {
		return nil
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.positions)
}

// hasReached reports whether it has emitted all that had been sent on a board, or all that it will.
func (in *inlet) hasReached(board cluster.Board) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	for partition, at := range in.positions {
		if at.Offset < board.End(in.name, partition).Offset {
			return in.exhausted.Load()
		}
	}
	return true
}

// expectsMore is false for nil. After a stop, the rest stays in the topic.
func (in *inlet) expectsMore() bool { return in != nil && !in.exhausted.Load() && !in.task.Stopping() }
