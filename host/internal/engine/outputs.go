package engine

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
)

// outputs holds what a task has emitted until it is sent.
type outputs struct {
	streams []*outlet
	all     []*outlet // Those, and the ones for single tasks.
	lanes   []*lane
	room    signal

	taskID   int
	tracking bool         // Some tuples may be in trees.
	debug    *slog.Logger // Logs each tuple, if set.
	watch    watchpoint
	meter    *meter.Shift
	flows    flows // The component's, by stream.

	// runs is the order in which outlets were used. It matters for sending only
	// when interleaved: when some task receives from more than one of them.
	runs        []run
	interleaved bool

	stepRuns, stepRows int // Where the current step began.
}

// An outlet gathers tuples that all take the same routes.
type outlet struct {
	component.Stream
	index   int // Of the stream.
	builder *tuple.Builder
	routes  []*route
	direct  map[int]*outlet // By task ID, if the stream is read directly.
	taken   tuple.Batch
	tap     func(*tuple.Batch) // Sees all that is sent, if set.
}

type run struct {
	outlet     *outlet
	start, end int
}

func newOutputs(streams []component.Stream, taskID int, tracking bool) outputs {
	o := outputs{room: newSignal(), taskID: taskID, tracking: tracking}
	for index, stream := range streams {
		o.streams = append(o.streams, o.newOutlet(index, stream))
	}
	return o
}

func (o *outputs) newOutlet(index int, stream component.Stream) *outlet {
	out := &outlet{Stream: stream, index: index, builder: tuple.NewBuilder(len(stream.Fields))}
	o.all = append(o.all, out)
	return out
}

// connect adds the route for an edge, which is the given input of receiver.
func (o *outputs) connect(edge *topology.Edge, input int, receiver *node) {
	var lanes []*lane
	for _, t := range receiver.tasks {
		at := slices.IndexFunc(o.lanes, func(l *lane) bool { return l.inbox == t.inbox })
		if o.interleaved = o.interleaved || at >= 0; at < 0 {
			at, o.lanes = len(o.lanes), append(o.lanes, t.inbox.add(&lane{
				room: o.room, sender: o.taskID, receiver: t.taskID, tracking: o.tracking, inCycle: edge.InCycle, feedback: edge.Feedback,
				watch: &o.watch, to: &t.watch.place, meter: o.meter,
			}))
		}
		lanes = append(lanes, o.lanes[at])
	}
	o.addRoutes(edge, input, receiver, func(r *route, from, to int) { r.lanes = lanes[from:to] })
}

// addRoutes has lead say where each of an edge's routes goes, given the indexes of the receiver's tasks that it is for.
func (o *outputs) addRoutes(edge *topology.Edge, input int, receiver *node, lead func(r *route, from, to int)) {
	stream, tasks := o.streams[edge.Stream], len(receiver.tasks)
	if edge.Grouping != topology.Direct {
		r := &route{grouping: edge.Grouping, key: edge.Key, input: input}
		if lead(r, 0, tasks); edge.Custom != nil {
			r.isCustom, r.custom = true, edge.Custom(tasks)
		} else if edge.Expression != nil {
			r.computed = newComputed(edge, tasks, receiver.tasks[0].engine.Log.With("component", receiver.String()))
		}
		stream.routes = append(stream.routes, r)
		return
	}
	if stream.direct == nil {
		stream.direct = map[int]*outlet{}
	}
	for i, t := range receiver.tasks {
		r := &route{grouping: topology.Direct, input: input}
		lead(r, i, i+1)
		stream.direct[t.taskID] = o.newOutlet(stream.index, stream.Stream)
		stream.direct[t.taskID].routes = []*route{r}
	}
}

func (o *outputs) Output(stream int) *tuple.Builder { return o.use(o.streams[stream]) }

func (o *outputs) OutputTo(stream, taskID int) (*tuple.Builder, error) {
	out := o.streams[stream]
	switch {
	case out.direct == nil && (taskID == 0 || len(out.routes) == 0):
		return o.use(out), nil
	case out.direct == nil:
		return nil, fmt.Errorf("it named task %d, but stream %q is not read with a direct grouping", taskID, out.Name)
	case out.direct[taskID] == nil:
		return nil, fmt.Errorf("stream %q is read with a direct grouping, so each tuple must name one of the tasks %v",
			out.Name, slices.Sorted(maps.Keys(out.direct)))
	}
	return o.use(out.direct[taskID]), nil
}

func (o *outputs) use(out *outlet) *tuple.Builder {
	if n := len(o.runs); n == 0 || o.runs[n-1].outlet != out {
		o.runs = append(o.runs, run{outlet: out, start: out.builder.Len()})
	}
	return out.builder
}

func (o *outputs) begin() {
	if o.stepRuns = len(o.runs); o.stepRuns > 0 {
		o.stepRows = o.runs[o.stepRuns-1].outlet.builder.Len()
	}
}

func (o *outputs) undo() {
	for _, r := range slices.Backward(o.runs[o.stepRuns:]) {
		r.outlet.builder.Truncate(r.start)
	}
	if o.runs = o.runs[:o.stepRuns]; o.stepRuns > 0 {
		o.runs[o.stepRuns-1].outlet.builder.Truncate(o.stepRows)
	}
}

// send passes on everything emitted.
func (o *outputs) send(ctx context.Context) (err error) {
	if len(o.runs) == 0 {
		return nil
	}
	for _, out := range o.all {
		out.taken = out.builder.Take()
		if out.tap != nil && out.taken.Len() > 0 {
			out.tap(&out.taken)
		}
		o.watch.emitted(out.Stream, &out.taken)
	}
	for _, r := range o.sendingOrder() {
		if o.debug != nil {
			o.logRun(r)
		}
		for i := 0; i < len(r.outlet.routes) && r.start < r.end && err == nil; i++ {
			err = r.outlet.routes[i].send(ctx, r.outlet.taken.Slice(r.start, r.end))
		}
	}
	for _, out := range o.all {
		out.taken = tuple.Batch{}
	}
	o.runs, o.stepRuns = o.runs[:0], 0
	o.watch.sent()
	return err
}

func (o *outputs) logRun(r run) {
	for row := r.start; row < r.end; row++ {
		values := make([]string, len(r.outlet.Fields))
		for field := range values {
			values[field] = r.outlet.taken.Value(row, field).String()
		}
		o.debug.Info(fmt.Sprintf("emits [%s] on stream %q", strings.Join(values, ", "), r.outlet.Name))
	}
}

// fedBack reports whether any tuple has been sent round a cycle since the last call.
func (o *outputs) fedBack() (sent bool) {
	for _, l := range o.lanes {
		sent, l.fed = sent || l.fed, false
	}
	return sent
}

func (o *outputs) sendingOrder() []run {
	if !o.interleaved {
		o.runs = o.runs[:0]
		for _, out := range o.all {
			o.runs = append(o.runs, run{out, 0, out.taken.Len()})
		}
		return o.runs
	}
	ends := map[*outlet]int{}
	for _, out := range o.all {
		ends[out] = out.taken.Len()
	}
	for i, r := range slices.Backward(o.runs) {
		o.runs[i].end, ends[r.outlet] = ends[r.outlet], r.start
	}
	return o.runs
}

// appetite returns how many tuples can be sent without waiting longer than a batch takes.
func (o *outputs) appetite() int {
	least := maxBatchRows
	for _, out := range o.all {
		for _, r := range out.routes {
			least = min(least, r.appetite())
		}
	}
	return least
}
