package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/retry"
)

// ReplayLetters gives the dead letters that there are now to their bolts, among the other tuples. It returns
// once their effects are committed, with how many new dead letters they have led to.
func (e *Engine) ReplayLetters(ctx context.Context, component string) (status *ReplayStatus, failedAgain int64, err error) {
	err = e.inTurn(ctx, func(ctx context.Context) error {
		scan, before := newLetterScan(e, component), e.failedAgain.Load()
		if err := e.feedLetters(ctx, scan); err != nil {
			return fmt.Errorf("the replay was cut short, and the next one takes the rest: %w", err)
		}
		if status, failedAgain = scan.status(), e.failedAgain.Load()-before; status.Replayed == 0 && len(status.Left) == 0 {
			return e.store.CheckKnown(component)
		}
		e.sweepLetters()
		return nil
	})
	return status, failedAgain, err
}

// feedLetters puts some letters in front of each of a series of barriers, whose checkpoints remove them.
func (e *Engine) feedLetters(ctx context.Context, scan *letterScan) error {
	for begun := false; ; {
		found, err := e.send(ctx, &errand{before: func(pending *checkpoint) error {
			// Until a cut is committed, the store still has the letters that were fed before it.
			if pending.uncommitted || ctx.Err() != nil {
				return nil //nolint:nilerr // An error here would end the run, and only the caller has gone.
			} else if !begun {
				begun, scan.end = true, e.store.NextLetter()
			}
			return scan.feed(&pending.changes)
		}})
		switch {
		case err != nil:
			return err
		case found.declined || begun && scan.next == scan.end && found.replaying:
			if err := retry.Sleep(ctx, settling.Longest); err != nil {
				return err
			}
		case begun && scan.next == scan.end:
			return nil
		}
	}
}

// feed queues letters until some task has as many as its inbox would hold.
func (s *letterScan) feed(changes *store.Changes) error {
	room, given := queueBytes, map[*task]int{}
	var numbers []uint64
	err := s.visit(func(number uint64, letter *store.Letter) (taken, more bool) {
		n, one := s.way.node, s.way.batch(letter)
		room, one.Sender = room-len(one.Row(0)), n.TaskIDs[n.Inputs[s.way.input].From][0]
		t := n.receiverOf(&one, letter.Task)
		numbers, given[t], s.replayed = append(numbers, number), given[t]+1, s.replayed+1
		return true, t.inbox.slipIn(one) > given[t] && room > 0
	})
	changes.RemoveLetters(numbers)
	return err
}

// hasLetters reports whether the fate of any replayed dead letter is still open.
func (r *replayer) hasLetters() bool {
	for a := range r.running {
		if slices.ContainsFunc(a.rows, func(row int32) bool { return row >= 0 && a.in.Origin(int(row)).Replayed() }) {
			return true
		}
	}
	return slices.ContainsFunc(r.again, func(a attempt) bool { return a.in.Origin(0).Replayed() })
}

// slipIn queues tuples that no task has sent, ahead of the next barrier. It returns how many the inbox is meant to hold.
func (in *inbox) slipIn(batch tuple.Batch) (queueRows int) {
	in.lanes[slices.IndexFunc(in.lanes, func(l *lane) bool { return !l.feedback })].push(item{batch: batch})
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.queueRows
}

// DiscardLetters removes the dead letters of one component, or all if that is empty. On one host it needs no checkpoint, so it works while a bolt waits.
func (e *Engine) DiscardLetters(ctx context.Context, component string) (discarded int64, err error) {
	err = e.inTurn(ctx, func(ctx context.Context) (err error) {
		if chosen := func(letter store.Letter) bool { return letter.IsOf(component) }; e.shared != nil {
			discarded, err = e.shared.discardLetters(ctx, chosen)
		} else {
			discarded, err = e.store.RemoveLetters(chosen)
		}
		if err != nil {
			return err
		} else if discarded == 0 {
			return e.store.CheckKnown(component)
		}
		e.sweepLetters()
		return nil
	})
	return discarded, err
}

// sweepLetters leaves that to the coordinator, since it must not overlap a commit. It only saves time, so it may be skipped.
func (e *Engine) sweepLetters() {
	if e.shared != nil { // Other hosts' letters may yet arrive in the gaps.
		return
	}
	select {
	case e.errands <- &errand{before: func(*checkpoint) error { return e.store.SweepLetters() }, done: make(chan findings, 1)}:
		e.attention.send()
	default:
	}
}
