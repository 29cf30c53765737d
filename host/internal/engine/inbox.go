package engine

import (
	"context"
	"sync"
	"time"

	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/tuple"
)

// An inbox is bounded in bytes, and in the time that its bolt will need for it. A
// slow bolt has a short queue, so barriers and Ctrl-C do not wait long behind it.
const (
	batchTime       = 25 * time.Millisecond
	batchBytes      = 128 << 10 // Larger ones fall out of a subprocess's caches.
	maxBatchRows    = 8192
	batchesPerQueue = 4
	queueBytes      = 2 << 20
	// A lane that closes a cycle cannot block its sender, or the cycle could wait for itself.
	maxFeedbackBytes = 256 << 20
)

// An inbox is a bolt task's queue. It has a lane for each task that sends to it,
// so that one which is waiting at a barrier cannot take the room of the others.
type inbox struct {
	arrived signal
	flows   flows // The component's, by input.
	// unaligned lanes stay open behind a barrier. Requests follow one only if its rebalance was given up, and must not wait for it.
	unaligned bool

	mu         sync.Mutex
	lanes      []*lane
	turn       int
	forward    int  // How many lanes carry barriers.
	atBarrier  int  // How many of those are closed.
	unfinished bool // One of their senders is.
	batchRows  int
	queueRows  int
	// unanswered is the backlog of a bolt of requests. It counts as queued, so that a shuffle goes round a slow call.
	unanswered int

	// Recent work, with older work counting for less and less.
	rowsDone, timeSpent float64
}

// A lane carries everything from one task to another, in order.
type lane struct {
	inbox                       *inbox
	sender, receiver            int // Task IDs.
	tracking, inCycle, feedback bool

	// These are the sender's.
	watch     *watchpoint
	to        *Place
	meter     *meter.Shift
	room      signal
	used, fed bool // See task.Send and outputs.fedBack.

	items       []item
	rows, bytes int
	closed      bool // It has delivered a barrier that the other lanes have not.
}

type item struct {
	batch      tuple.Batch
	barrier    *barrier
	unfinished bool // With a barrier: a task upstream has more to do.
}

// newInbox starts with room for one tuple, because nothing is known of the bolt's speed.
func newInbox(arrived signal) *inbox { return &inbox{arrived: arrived, batchRows: 1, queueRows: 1} }

func (in *inbox) add(l *lane) *lane {
	if l.inbox, in.lanes = in, append(in.lanes, l); !l.feedback {
		in.forward++
	}
	return l
}

func (in *inbox) batchSize() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.batchRows
}

func (in *inbox) queued() (rows int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, l := range in.lanes {
		rows += int64(l.rows)
	}
	return rows
}

// aligning reports whether a barrier has come on some lanes and not yet on the others. It is for the receiver.
func (in *inbox) aligning() bool { return in.atBarrier > 0 }

func (in *inbox) feedbackBytes() (bytes int) {
	if in.forward == len(in.lanes) {
		return 0
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, l := range in.lanes {
		if l.feedback {
			bytes += l.bytes
		}
	}
	return bytes
}

// pace resizes the queue, now that the bolt has finished rows more tuples in the time spent.
func (in *inbox) pace(rows int, spent time.Duration) {
	const memory, growth = 0.75, 4
	in.mu.Lock()
	defer in.mu.Unlock()
	in.rowsDone = memory*in.rowsDone + float64(rows)
	in.timeSpent = memory*in.timeSpent + float64(max(spent, 1))
	ideal := min(in.rowsDone/in.timeSpent*float64(batchTime), maxBatchRows, float64(max(in.batchRows, growth*rows)))
	in.batchRows, in.queueRows = max(1, int(ideal)), max(1, int(ideal*batchesPerQueue))
}

// load returns how many tuples are queued, how many make a batch, and whether more may be pushed.
func (l *lane) load() (queued, batchRows int, hasRoom bool) {
	in := l.inbox
	in.mu.Lock()
	defer in.mu.Unlock()
	share := len(in.lanes)
	return l.rows + in.unanswered, in.batchRows, l.feedback || l.rows*share < in.queueRows && l.bytes*share < queueBytes
}

// awaitRoom waits until one of the sender's lanes may have room.
func (l *lane) awaitRoom(ctx context.Context) error {
	l.meter.Enter(meter.Blocked)
	defer l.meter.Enter(meter.Working)
	select {
	case <-l.room:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// deliver pushes tuples, each as an edge of its tree.
func (l *lane) deliver(batch tuple.Batch) {
	if batch.Sender = l.sender; l.tracking {
		batch = batch.Delivered()
	}
	l.used, l.fed = true, l.feedback
	l.watch.delivered(l.to, &batch)
	l.meter.Add(meter.Transferred, int64(batch.Len()))
	l.inbox.flows.add(batch.Input, Flow{Tuples: int64(batch.Len())})
	l.push(item{batch: batch})
}

// push never waits: the sender asks load first, except for a barrier.
func (l *lane) push(it item) {
	l.inbox.mu.Lock()
	l.items = append(l.items, it)
	l.rows += it.batch.Len()
	l.bytes += it.batch.Size()
	l.inbox.mu.Unlock()
	l.inbox.arrived.send()
}

// pop returns what is waiting in the next lane, up to a batch, or a barrier once every
// lane has delivered it. While a cycle is crowded, and if cycleOnly, nothing new is let into it.
func (in *inbox) pop(cycleOnly bool) (it item, ok bool) {
	var buffer [8]tuple.Batch
	pieces, b := in.take(buffer[:0], cycleOnly, in.feedbackBytes() > queueBytes)
	switch len(pieces) {
	case 0:
		if it = (item{barrier: b, unfinished: in.unfinished}); b != nil {
			in.unfinished = false
		}
		return it, b != nil
	case 1:
		return item{batch: pieces[0]}, true
	}
	return item{batch: tuple.Join(pieces)}, true
}

func (in *inbox) take(pieces []tuple.Batch, cycleOnly, crowded bool) ([]tuple.Batch, *barrier) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for range in.lanes {
		in.turn = (in.turn + 1) % len(in.lanes)
		l := in.lanes[in.turn]
		if l.closed || len(l.items) == 0 || !l.inCycle && (cycleOnly || crowded && l.items[0].barrier == nil) {
			continue
		}
		b := l.items[0].barrier
		if b == nil {
			return l.take(pieces, in.batchRows), nil
		}
		in.unfinished = in.unfinished || l.items[0].unfinished
		l.items, l.closed = l.items[1:], !in.unaligned
		if in.unaligned {
			in.arrived.send() // For what is behind it.
		}
		if in.atBarrier++; in.atBarrier == in.forward {
			for _, l := range in.lanes {
				l.closed = false
			}
			in.atBarrier = 0
			return nil, b
		}
	}
	return nil, nil
}

// take removes up to rows tuples of one input from the front of the lane.
func (l *lane) take(pieces []tuple.Batch, rows int) []tuple.Batch {
	defer l.room.send()
	for bytes := batchBytes; len(l.items) > 0 && l.items[0].barrier == nil; {
		head := &l.items[0].batch
		n, size := head.Len(), head.Size()
		// Joining copies, so it is only for pieces that are small.
		if len(pieces) > 0 && (head.Input != pieces[0].Input || n > rows || size > bytes/2) {
			break
		}
		// A piece a little too large is not worth leaving a sliver of.
		if fit := max(1, min(rows, int(int64(n)*int64(bytes)/int64(size)))); n > fit+fit/2 {
			pieces, *head = append(pieces, head.Slice(0, fit)), head.Slice(fit, n)
			l.rows, l.bytes = l.rows-fit, l.bytes-size+head.Size()
			break
		}
		pieces = append(pieces, *head)
		l.items[0] = item{}
		l.items, l.rows, l.bytes = l.items[1:], l.rows-n, l.bytes-size
		if rows, bytes = rows-n, bytes-size; bytes < batchBytes/2 {
			break
		}
	}
	return pieces
}
