package guest

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// outputs hold what a call has emitted, and in which order.
type outputs struct {
	host    *link
	streams []component.Stream
	plain   []*outlet // By stream.
	allowed map[wire.Outlet]*outlet

	runs []run
	step struct{ runs, rows int } // Where the current step began.
}

type outlet struct {
	wire.Outlet
	*tuple.Builder
}

// A run is the tuples of an outlet from start up to its next run.
type run struct {
	*outlet
	start int
}

func newOutputs(host *link, streams []component.Stream) outputs {
	o := outputs{host: host, streams: streams, allowed: map[wire.Outlet]*outlet{}}
	for stream := range streams {
		o.plain = append(o.plain, o.newOutlet(wire.Outlet{Stream: stream}))
	}
	return o
}

func (o *outputs) newOutlet(at wire.Outlet) *outlet {
	return &outlet{at, tuple.NewBuilder(len(o.streams[at.Stream].Fields))}
}

func (o *outputs) Output(stream int) *tuple.Builder { return o.use(o.plain[stream]) }

// OutputTo leaves the rules of direct streams to the host, which it asks once about each receiver.
func (o *outputs) OutputTo(stream, taskID int) (*tuple.Builder, error) {
	at := wire.Outlet{Stream: stream, TaskID: taskID}
	out := o.allowed[at]
	if out == nil {
		if out = o.plain[stream]; taskID != 0 {
			out = o.newOutlet(at)
		}
		if _, err := o.host.ask(wire.Question{Topic: wire.AskOutlet, Outlet: at}); err != nil {
			return nil, err
		}
		o.allowed[at] = out
	}
	return o.use(out), nil
}

func (o *outputs) use(out *outlet) *tuple.Builder {
	if len(o.runs) == 0 || o.runs[len(o.runs)-1].outlet != out {
		o.runs = append(o.runs, run{out, out.Len()})
	}
	return out.Builder
}

func (o *outputs) begin() {
	if o.step.runs = len(o.runs); len(o.runs) > 0 {
		o.step.rows = o.runs[len(o.runs)-1].Len()
	}
}

func (o *outputs) undo() {
	for _, r := range slices.Backward(o.runs[o.step.runs:]) {
		r.Truncate(r.start)
	}
	if o.runs = o.runs[:o.step.runs]; len(o.runs) > 0 {
		o.runs[len(o.runs)-1].Truncate(o.step.rows)
	}
}

// take empties the outputs into the Emits and Runs of wire.Effects.
func (o *outputs) take(pack func(*tuple.Batch) *wire.Batch) (emits []wire.Emits, runs []int) {
	indexes, ends := map[*outlet]int{}, []int{}
	runs = make([]int, 2*len(o.runs))
	for i, r := range slices.Backward(o.runs) {
		index, seen := indexes[r.outlet]
		if !seen {
			tuples := r.Take()
			index, indexes[r.outlet] = len(emits), len(emits)
			emits, ends = append(emits, wire.Emits{Outlet: r.Outlet, Tuples: pack(&tuples)}), append(ends, tuples.Len())
		}
		runs[2*i], runs[2*i+1], ends[index] = index, ends[index]-r.start, r.start
	}
	o.runs, o.step.runs = o.runs[:0], 0
	return emits, runs
}
