package classic

import (
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/process"
)

// blame is what tells a tuple that kills its process from a bolt that cannot live, or never acks.
type blame struct {
	suspectUnread bool // The last parcel was a suspect.
	justFailed    bool // The process has failed a tuple, and acked none since.

	// A bolt that works asynchronously dies of a tuple after it has read others. So tuples
	// that were held through two deaths go singly for a while, each when the last is settled.
	isolateUntil time.Time
	isolated     bool // The last parcel went so.

	succeeded      bool // It has acked a tuple in this run.
	sinceKiller    bool // And since the last tuple that was given up on.
	barrenDeaths   int  // Since the last ack.
	settles        bool // It has acked or failed a tuple in this run.
	unsettledSince time.Time
}

func (b *blame) succeed() {
	b.succeeded, b.sinceKiller, b.barrenDeaths, b.justFailed = true, true, 0, false
}

func (b *bolt) isolating(now time.Time) bool { return now.Before(b.isolateUntil) && !b.task.Stopping() }

// mustWait reports whether sending p now would leave it unclear which tuple to blame for a death.
func (b *bolt) mustWait(p parcel, now time.Time) bool {
	return p.suspect && b.lastID > b.readID || (p.held || b.isolated) && b.bytes > 0 && b.isolating(now)
}

// recoverFrom queues again the tuples that a dead process had not settled, so nothing upstream is repeated.
func (b *bolt) recoverFrom(d *process.Death) error {
	wasReady, anyUnread := b.ready, b.lastID > b.readID
	var again []parcel
	for e := range b.each {
		edge, unread := e.in.Edge(e.row), e.id() > b.readID
		p := parcel{in: e.alone(), suspect: unread, held: e.held || !unread, kills: e.kills}
		if wasReady && !b.justFailed { // pystorm exits after it has failed the tuple before.
			if unread && e.suspect || b.isolated && e.id() == b.lastID {
				p.kills++
			}
			if e.held && !unread {
				b.isolateUntil = b.task.Now().Add(b.settings.MessageTimeout / 4)
			}
		}
		switch {
		case !edge.Tree.Waiting() && (isTracked(edge) || !unread): // Its tree has failed already, or no ack is needed.
		case p.kills >= b.settings.Attempts:
			b.giveUpOn(e, d)
		default:
			again = append(again, p)
		}
	}
	b.queue, b.queuedRows = append(again, b.queue...), b.queuedRows+len(again)
	b.ledger = ledger{lastID: b.lastID, forgotten: b.lastID}
	b.marks, b.readID, b.syncedID, b.readAt, b.tickID = nil, b.lastID, b.lastID, time.Time{}, 0
	if !wasReady {
		return b.failStart(d)
	}

	most := b.settings.FailureRun * b.settings.Attempts
	if !b.succeeded {
		most = max(most/10, b.settings.Attempts+2)
	}
	hadTuples := anyUnread || len(again) > 0 || b.isolated || b.justFailed
	if b.settings.Blameless && hadTuples {
		b.barrenDeaths = 0
	}
	if b.barrenDeaths++; b.barrenDeaths >= most && (b.task.Once() || b.task.Stopping()) {
		return fmt.Errorf("its process died %d times in a row without acking a tuple, so it is taken to be at fault. The last time it %w",
			b.barrenDeaths, d)
	}
	if b.barrenDeaths < most && hadTuples { // A tuple may be to blame, so the others should not wait.
		b.schedule.Forgive()
	}
	b.justFailed, b.isolated = false, false
	b.schedule.RestartAfter(d)
	return nil
}

// giveUpOn follows a tuple's last attempt. Unless the bolt is known to be sound, the tree's owner decides.
func (b *bolt) giveUpOn(e entry, d *process.Death) {
	cause := "the process " + d.How
	if edge := e.in.Edge(e.row); isTracked(edge) && !b.sinceKiller {
		b.tally.fail(e.in.Input)
		edge.Fail(fmt.Errorf("at bolt %q, %s\n%s", b.plan.Name, cause, d.Evidence()))
	} else {
		b.reject(e, component.Letter{Cause: cause, Detail: d.Evidence()})
	}
	b.sinceKiller, b.isolateUntil = false, time.Time{}
}

// watchAcks explains a bolt that reads tracked tuples and never settles one, and ends a run that would wait for it for ever.
func (b *bolt) watchAcks(now time.Time) error {
	if b.settles || b.lastID == 0 {
		return nil
	}
	if b.unsettledSince.IsZero() {
		for e := range b.each {
			if e.id() <= b.readID && isTracked(e.in.Edge(e.row)) {
				b.unsettledSince = now
			}
			break
		}
		return nil
	}
	const diagnosis = `it reads tuples but has never acked or failed one, so each will time out after %s and may be replayed. ` +
		`Make it ack, or set "guarantee": "none". A bolt that acks on ticks needs topology.tick.tuple.freq.secs`
	waited, timeout := now.Sub(b.unsettledSince), b.settings.MessageTimeout
	if waited >= min(timeout/2, max(5*time.Second, 3*b.settings.Tick)) {
		b.notices.warnOnce(diagnosis, timeout)
	}
	if b.task.Once() && b.settings.MessageTimeouts && waited >= time.Duration(b.settings.Attempts+2)*timeout {
		return fmt.Errorf(diagnosis, timeout)
	}
	return nil
}
