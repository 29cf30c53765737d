package classic

import (
	"context"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/wire"
)

const (
	heartbeatPeriod = time.Second
	// maxHeldBytes bounds the tuples that a component has not acked. No count is set, which would starve a bolt that batches.
	maxHeldBytes = 64 << 20
	// A bolt that takes less than quickBatch gets batches ahead, so that it never waits. In front of a slower one they would time out.
	quickBatch   = 250 * time.Millisecond
	batchesAhead = 3
)

// A bolt feeds tuples to a subprocess.
//
// Acks cannot pace it, because it may hold tuples for long or never ack. So a
// heartbeat follows each batch, and the sync in answer says that the batch was read.
type bolt struct {
	child
	ledger
	blame

	queue      []parcel // Not yet sent.
	queuedRows int
	marks      []mark // The heartbeats that are unanswered.
	readID     int64  // The last tuple that the process is known to have read.
	syncedID   int64  // The last that a sync has vouched for.
	readAt     time.Time
	quick      bool
	systemID   int64 // Ticks and heartbeats count down from -1.
	tickID     int64 // The last tick's, until the process has read it.

	nextHeartbeat, nextTick, nextForgetting time.Time
	sentAt                                  time.Time // When the last tuple was.
	sentSinceTick, lastTickDue              bool

	envelopes map[[2]int]wire.Envelope // By input and sender.
	anchors   anchors
}

// A parcel is tuples that are sent together.
type parcel struct {
	in tuple.Batch
	// suspect says that it is one tuple, which was unread when a process died, and is sent with nothing else unread.
	suspect bool
	held    bool // It is one tuple, which a process had read and not settled when it died.
	kills   int
}

// A mark is a heartbeat, and the last tuple before it.
type mark struct {
	id, after int64
	at        time.Time
}

func newBolt(d *Definition, task component.Task) *bolt {
	task.Wake()
	return &bolt{child: newChild(d, task), nextTick: task.Now().Add(d.plan.Settings.Tick), envelopes: map[[2]int]wire.Envelope{}}
}

func (b *bolt) Process(_ context.Context, in tuple.Batch) error {
	b.queue, b.queuedRows = append(b.queue, parcel{in: in}), b.queuedRows+in.Len()
	return nil
}

func (b *bolt) Advance(ctx context.Context) (backlog component.Backlog, err error) {
	defer b.tally.report()
	if err := b.revive(ctx); err != nil {
		return backlog, err
	}
	if b.conn != nil {
		read := b.readID
		death, err := b.receive(len(b.marks) > 0, func(m *wire.Message) error { return b.handle(ctx, m) })
		if b.readID > read {
			b.stopwatch.Answered(b.arrival, int(b.readID-read), int(b.lastID-b.readID))
		}
		if err == nil && death != nil {
			err = b.recoverFrom(death)
		}
		if err != nil {
			return backlog, err
		}
	}
	now := b.task.Now()
	if b.conn != nil {
		b.feed(now)
		const plenty = 200 // Tuples that keep any adapter busy for longer than the host lingers.
		b.conn.Linger.Store(b.lastID-b.readID >= plenty && !b.wantsTaskIDs)
	}
	if err := b.keepHouse(now); err != nil {
		return backlog, err
	}
	backlog.Steps = b.queuedRows + int(b.lastID-b.readID)
	if b.tickID != 0 {
		backlog.Steps++
	}
	// During a stop little more can come, and the last barrier is behind it.
	backlog.Full = len(b.queue) > 0 || !b.hasRoom() || b.bytes >= b.heldLimit() && !b.task.Stopping()
	backlog.Holding = b.bytes > 0 && now.Sub(b.sentAt) < max(b.task.IdleTime(), 3*b.settings.Tick)
	if backlog.Holding {
		b.task.WakeAt(b.sentAt.Add(max(b.task.IdleTime(), 3*b.settings.Tick)))
	}
	return backlog, nil
}

func (b *bolt) heldLimit() int { return maxHeldBytes / b.plan.Parallelism }

// hasRoom reports whether another batch may be sent.
func (b *bolt) hasRoom() bool {
	if b.lastID == b.readID {
		return true
	}
	return b.quick && len(b.marks) < batchesAhead && !b.suspectUnread
}

// feed sends what is due.
func (b *bolt) feed(now time.Time) {
	if b.readAt.IsZero() { // The answer to this tells a process that cannot start from one that its first tuple kills.
		b.readAt = now
		b.heartbeat(now)
	}
	sentID := b.lastID
	for len(b.queue) > 0 && b.hasRoom() && !b.mustWait(b.queue[0], now) {
		b.deliver(b.queue[0], now)
		b.queue[0], b.queue = parcel{}, b.queue[1:]
	}
	ticked := b.settings.Tick > 0 && !now.Before(b.nextTick) && b.tickID == 0
	if ticked {
		b.systemID--
		b.out, b.tickID, b.sentSinceTick = b.serializer.AppendTick(b.out, b.systemID, b.settings.Tick.Seconds()), b.systemID, false
	}
	if b.lastID > sentID {
		b.stopwatch.Sent(int(b.lastID - b.readID))
	}
	if ticked || b.lastID > sentID || !now.Before(b.nextHeartbeat) {
		b.heartbeat(now)
	}
	b.send()
	if b.task.WakeAt(b.nextHeartbeat); b.settings.Tick > 0 && b.tickID == 0 {
		b.task.WakeAt(b.nextTick)
	}
}

// tickRead skips the ticks that fell due meanwhile. If a slow one were followed at once by the next, no checkpoint could pass.
func (b *bolt) tickRead() {
	b.tickID, b.nextTick = 0, b.nextTick.Add((b.task.Now().Sub(b.nextTick)/b.settings.Tick+1)*b.settings.Tick)
}

func (b *bolt) heartbeat(now time.Time) {
	if len(b.marks) == 0 {
		b.heardAt = now
	}
	b.systemID--
	b.out, b.marks = b.serializer.AppendHeartbeat(b.out, b.systemID), append(b.marks, mark{b.systemID, b.lastID, now})
	b.nextHeartbeat = now.Add(min(heartbeatPeriod, b.settings.ProcessTimeout/2))
}

func (b *bolt) deliver(p parcel, now time.Time) {
	input, from := &b.plan.Inputs[p.in.Input], [2]int{p.in.Input, p.in.Sender}
	envelope, made := b.envelopes[from]
	if !made {
		envelope = b.serializer.Envelope(input.From, input.Name, p.in.Sender)
		b.envelopes[from] = envelope
	}
	d := b.add(p, now)
	for row := range p.in.Len() {
		e := entry{d, row}
		var err error
		if b.out, err = envelope.AppendTuple(b.out, e.id(), &p.in, row); err != nil {
			b.reject(e, component.Letter{Cause: fmt.Sprintf(`%v; "serializer": "msgpack" can`, err)})
		}
	}
	b.queuedRows, b.suspectUnread, b.isolated = b.queuedRows-p.in.Len(), p.suspect, p.held && b.isolating(now)
	b.sentAt, b.sentSinceTick = now, true
}

// reject makes a dead letter of a tuple, which is then done with.
func (b *bolt) reject(e entry, letter component.Letter) {
	letter.In = e.alone()
	b.task.Reject(letter)
	b.tally.fail(e.in.Input)
	b.task.Ack(e.in.Edge(e.row))
	b.settle(e)
}

// synced notes that the process has read all that came before the first n heartbeats.
func (b *bolt) synced(n int) {
	if n = min(n, len(b.marks)); n == 0 {
		return
	}
	last, now := b.marks[n-1], b.task.Now()
	if last.after > b.syncedID {
		b.quick = min(now.Sub(last.at), now.Sub(b.readAt)) < quickBatch
	}
	if last.id < b.tickID && b.tickID != 0 {
		b.tickRead()
	}
	b.marks, b.readID, b.syncedID, b.readAt = b.marks[n:], max(b.readID, last.after), last.after, now
	b.becomeReady()
}

// hasRead notes that the process has settled a tuple, a tick or a heartbeat, and so has read all before it.
func (b *bolt) hasRead(id int64) {
	n := 0
	for n < len(b.marks) && (id > 0 && b.marks[n].after < id || id < 0 && b.marks[n].id >= id) {
		n++
	}
	if b.synced(n); id == b.tickID {
		b.tickRead()
	}
	b.readID = max(b.readID, id)
	b.becomeReady()
}

// keepHouse lets go of tuples that will never be settled.
func (b *bolt) keepHouse(now time.Time) error {
	const period = 100 * time.Millisecond
	if b.bytes >= b.heldLimit() {
		b.task.WakeAt(now.Add(period))
	}
	if b.tidy(); now.Before(b.nextForgetting) {
		return nil
	}
	b.nextForgetting = now.Add(period)
	err := b.watchAcks(now)
	b.forget(b.readID, now, b.settings.MessageTimeout, b.heldLimit()/2)
	return err
}

// Finish gives a bolt that emits on ticks one after its last tuple, which a short run would otherwise end before.
func (b *bolt) Finish(context.Context) (done bool, err error) {
	if b.settings.Tick == 0 || !b.sentSinceTick || b.lastTickDue {
		return true, nil
	}
	b.nextTick, b.lastTickDue = b.task.Now(), true
	b.task.Wake()
	return false, nil
}
