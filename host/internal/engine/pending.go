package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
)

// save adds to the task's changes every tuple that a later run would have to process again.
func (r *replayer) save() error {
	if !r.changed {
		return nil
	}
	byPartition := map[int][]store.Tuple{}
	for _, partition := range r.savedIn {
		byPartition[partition] = nil
	}
	r.savedIn = nil
	add := func(in *tuple.Batch, row int) {
		partition := r.engine.shared.filing(r.task, in, row)
		if byPartition[partition] == nil {
			r.savedIn = append(r.savedIn, partition)
		}
		byPartition[partition] = append(byPartition[partition], r.node.stored(in, row))
	}
	for _, a := range slices.SortedFunc(maps.Keys(r.running), func(a, b *attempt) int { return a.serial - b.serial }) {
		for _, row := range a.rows {
			if row >= 0 {
				add(&a.in, int(row))
			}
		}
	}
	for i := range r.again {
		add(&r.again[i].in, 0)
	}
	for i := range r.suspects {
		add(&r.suspects[i].In, 0)
	}
	for i := range r.justAcked {
		add(&r.justAcked[i], 0)
	}
	if r.changed, r.justAcked = len(r.justAcked) > 0, nil; r.changed {
		r.engine.touch()
	}
	for partition, tuples := range byPartition {
		if err := r.writer.SetPending(store.PendingPlace(partition, r.index), tuples, r.engine.Replay != nil); err != nil {
			return err
		}
	}
	return nil
}

// stored returns one of the node's input tuples in the form that outlasts a run.
func (n *node) stored(in *tuple.Batch, row int) store.Tuple {
	input := n.Inputs[in.Input]
	t := store.Tuple{From: input.From, Stream: input.Name, Fields: input.Fields, Values: make([][]byte, in.Width())}
	for field := range t.Values {
		t.Values[field] = in.Value(row, field)
	}
	t.SetOrigin(in.Origin(row))
	return t
}

// restorePending hands the tuples that an earlier run left unfinished to the tasks that they now belong to.
func (e *Engine) restorePending() error {
	all, err := e.store.Pending()
	for _, left := range all {
		at := slices.IndexFunc(e.nodes, func(n *node) bool { return n.Name == left.Component && !n.IsSpout && !n.Requests })
		if at < 0 {
			e.Log.Warn(fmt.Sprintf("an earlier run left %d tuple(s) unfinished at bolt %q; they are kept until that bolt is back",
				len(left.Tuples), left.Component))
			continue
		}
		e.nodes[at].inherit(left)
	}
	return err
}

// inherit shares out what one earlier task left. The next checkpoint stores it under the new tasks instead.
func (n *node) inherit(left store.Pending) {
	heir := n.tasks[left.Index()%len(n.tasks)]
	heir.writer.ClearPending(left.Task)
	for _, t := range n.tasks {
		if t.replayer == nil {
			t.replayer = newReplayer(t)
		}
		t.replayer.changed = true
	}
	for _, stored := range left.Tuples {
		if left.Replayed && heir.engine.Replay == nil { // If they all failed again, this run would blame the bolt.
			heir.keep(store.Letter{Cause: "a replay of dead letters was cut short before it was finished", Tuple: stored})
		} else {
			n.restore(stored, heir)
		}
	}
}

func (n *node) restore(stored store.Tuple, heir *task) {
	input := slices.IndexFunc(n.Inputs, func(in component.Input) bool {
		return in.From == stored.From && in.Name == stored.Stream && slices.Equal(in.Fields, stored.Fields)
	})
	if input < 0 {
		cause := fmt.Sprintf("an earlier run left it unfinished, and the bolt no longer reads these fields from %q", stored.From)
		heir.keep(store.Letter{Cause: cause, Tuple: stored})
		return
	}
	builder := tuple.NewBuilder(len(stored.Values))
	for _, v := range stored.Values {
		builder.Value(v)
	}
	builder.End(stored.Origin())
	one := builder.Take()
	one.Input, one.Sender = input, n.TaskIDs[stored.From][0]
	heir = n.receiverOf(&one, heir.index)
	heir.replayer.again = append(heir.replayer.again, attempt{in: one})
}

// receiverOf returns the task that now gets a tuple which the task with the given index once had.
func (n *node) receiverOf(one *tuple.Batch, index int) *task {
	switch edge := n.current.Edges[one.Input]; edge.Grouping {
	case topology.Fields:
		index = owner(one.Key(nil, 0, edge.Key).Group(), len(n.tasks))
	case topology.Global:
		index = 0
	case topology.Expression:
		index = newComputed(edge, len(n.tasks), n.tasks[0].log).choose(one, 0)[0]
	}
	return n.tasks[index%len(n.tasks)]
}
