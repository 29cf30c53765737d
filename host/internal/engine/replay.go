package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
)

const (
	// maxPendingBytes bounds the tuples that a component keeps for replay, and so what each checkpoint stores of them.
	maxPendingBytes = 64 << 20
	treeBytes       = 64
	replayDelay     = 100 * time.Millisecond // For each attempt made.
)

// A replayer stands where tuples leave the cover of checkpoints: at a bolt that
// acks for itself, or on a cycle. It starts a tree for each, and gives the tuple
// to the bolt again if the tree fails, so nothing upstream is repeated. Tuples
// with unfinished trees are stored in the checkpoint.
type replayer struct {
	*task
	acker *acker.Acker

	arrived     tuple.Batch // Taken from the inbox, and waiting for room.
	running     map[*attempt]bool
	runningSize int
	started     int       // Attempts, so far.
	again       []attempt // Of one tuple each.
	verdict
	timeoutExplained bool

	changed   bool          // Since the tuples were last stored.
	savedIn   []int         // The partitions that they were stored in.
	justAcked []tuple.Batch // On a cycle, where their effects may miss the next checkpoint.
}

func newReplayer(t *task) *replayer {
	return &replayer{task: t, acker: acker.New(t.wake.send), running: map[*attempt]bool{}}
}

// Trees time out and are replayed by the Clock, even under a Hand.

func (r *replayer) Now() time.Time        { return r.engine.Clock.Now() }
func (r *replayer) WakeAt(when time.Time) { r.setAlarm(when) }

// An attempt is tuples that go to the bolt together.
type attempt struct {
	in        tuple.Batch
	number    int   // Of earlier attempts.
	successes int64 // The replayer's, before the first.
	after     int64 // The last barrier before the first.
	due       time.Time

	serial int
	rows   []int32 // The row of each tree, or -1 once it has ended.
	left   int
}

// next is inbox.pop, with replays first and no more unfinished trees than are allowed.
func (r *replayer) next() (it item, ok bool, err error) {
	if err := r.collect(); err != nil {
		return it, false, err
	}
	if a, due := r.takeReplays(); due {
		return item{batch: r.start(a)}, true, nil
	}
	room := r.room()
	// A barrier has to get past what is queued, if waiting for room would hold up a stop or the cycle.
	pressed := room == 0 && (r.Stopping() || r.node.InCycle && r.inbox.aligning())
	for ; pressed && r.arrived.Len() > 0; r.arrived = r.arrived.Slice(1, r.arrived.Len()) {
		r.again, r.changed = append(r.again, attempt{in: r.arrived.Slice(0, 1), successes: r.successes, after: r.passed}), true
	}
	if r.arrived.Len() == 0 || room == 0 {
		if it, ok = r.inbox.pop(room == 0 && !pressed); !ok || it.barrier != nil {
			return it, ok, nil
		}
		if r.node.Edges[it.batch.Input].InCycle { // These need no room, or their trees could never finish.
			return item{batch: r.start(attempt{in: it.batch, successes: r.successes, after: r.passed})}, true, nil
		}
		if r.arrived = it.batch; room == 0 {
			return r.next()
		}
	}
	n := min(room, r.arrived.Len())
	in := r.arrived.Slice(0, n)
	r.arrived = r.arrived.Slice(n, r.arrived.Len())
	return item{batch: r.start(attempt{in: in, successes: r.successes, after: r.passed})}, true, nil
}

// room returns how many more tuples may be taken from the inbox.
func (r *replayer) room() int {
	if r.runningSize >= maxPendingBytes/r.crewSize || r.Now().Before(r.resumeAt) {
		return 0
	}
	return max(0, r.treesAllowed()-len(r.again))
}

func (r *replayer) treesAllowed() int {
	if most := r.node.Settings.MaxPending; most > 0 && r.node.StartsTrees {
		return max(1, most/r.crewSize) - r.acker.Pending()
	}
	return math.MaxInt
}

// takeReplays returns the next failed tuples that are alike, if it is time for them.
func (r *replayer) takeReplays() (a attempt, due bool) {
	if len(r.again) == 0 {
		return a, false
	}
	now := r.Now()
	if a = r.again[0]; now.Before(a.due) {
		r.WakeAt(a.due)
		return a, false
	}
	var pieces []tuple.Batch
	for _, next := range r.again[:max(0, min(r.inbox.batchSize(), r.treesAllowed(), len(r.again)))] {
		if next.number != a.number || next.in.Input != a.in.Input || next.in.Sender != a.in.Sender || now.Before(next.due) {
			break
		}
		pieces, a.after = append(pieces, next.in), min(a.after, next.after)
	}
	if len(pieces) == 0 {
		return a, false
	}
	clear(r.again[:len(pieces)])
	r.again, a.in, r.changed = r.again[len(pieces):], tuple.Join(pieces), true
	return a, true
}

// start returns the attempt's tuples, with a tree started for each that is in none.
func (r *replayer) start(a attempt) tuple.Batch {
	for row := 0; row < a.in.Len() && r.node.StartsTrees; row++ {
		if a.in.Origin(row).Tree == nil {
			if a.rows == nil {
				a.rows = make([]int32, 0, a.in.Len()-row)
			}
			a.rows = append(a.rows, int32(row))
		}
	}
	if a.left = len(a.rows); a.left == 0 {
		return a.in
	}
	r.started++
	a.serial = r.started
	r.running[&a], r.runningSize, r.changed = true, r.runningSize+a.size(), true
	return a.in.Rooted(a.rows, r.acker.Start(a.left, r.node.Settings.TreeDeadline(r.Now()), &a))
}

func (a *attempt) size() int { return a.in.Size() + treeBytes*a.in.Len() }

// collect acts on the trees that have ended.
func (r *replayer) collect() error {
	now := r.Now()
	for _, outcome := range r.acker.Collect(now) {
		a := outcome.Group.Label.(*attempt)
		row := int(a.rows[outcome.Index])
		a.rows[outcome.Index], r.changed = -1, true
		if a.left--; a.left == 0 {
			delete(r.running, a)
			r.runningSize -= a.size()
		}
		if outcome.Failure != nil {
			r.fail(a, a.in.Slice(row, row+1), outcome.Failure, now)
		} else if r.successes++; r.node.InCycle {
			r.justAcked = append(r.justAcked, a.in.Slice(row, row+1))
		}
	}
	if r.changed {
		r.engine.touch()
	}
	if deadline := r.acker.Deadline(); !deadline.IsZero() {
		r.WakeAt(deadline)
	}
	return r.judge(now)
}

func (r *replayer) fail(a *attempt, one tuple.Batch, cause error, now time.Time) {
	attempts := a.number + 1
	if timedOut := errors.Is(cause, acker.ErrTimedOut); timedOut && r.othersWait() { // That says nothing of the tuple.
		attempts--
	} else if timedOut && !r.timeoutExplained {
		r.timeoutExplained = true
		r.log.Warn(fmt.Sprintf("a tuple's tree was not finished within %s (%s), so it failed. If a bolt takes in more than it can finish in that time, set %s",
			r.node.Settings.MessageTimeout, component.MessageTimeoutKey, component.MaxPendingKey))
	}
	if attempts < r.node.Settings.Attempts {
		due := now.Add(time.Duration(attempts) * replayDelay)
		r.again = append(r.again, attempt{in: one, number: attempts, successes: a.successes, after: a.after, due: due})
		return
	}
	r.giveUpOn(one, cause, r.successes > a.successes)
}

// othersWait reports whether another component is held up by something outside, or paused.
func (r *replayer) othersWait() bool {
	return slices.ContainsFunc(r.engine.tasks, func(t *task) bool {
		cause := t.waitingCause()
		return cause != "" && t.node != r.node && !t.node.IsSpout
	})
}

// busy reports whether any tuple's fate is still open.
func (r *replayer) busy() bool {
	return len(r.running)+len(r.again)+len(r.suspects)+len(r.justAcked) > 0
}
