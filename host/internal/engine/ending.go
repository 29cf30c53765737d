package engine

import (
	"context"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/retry"
)

// settling spaces out the checkpoints that look whether tasks have come to rest.
var settling = retry.Backoff{First: time.Millisecond, Longest: 20 * time.Millisecond}

// end takes checkpoints until one finds that no task has anything left to do. A
// barrier goes the way of the tuples, so nothing can be behind it by then.
func (e *Engine) end(ctx context.Context, pending *checkpoint) error {
	for quiet, looks := false, 1; ; looks++ {
		against, err := e.take(ctx, &barrier{ending: true, cyclesQuiet: quiet}, pending)
		if err != nil {
			return err
		}
		if quiet = !against.looping; !against.unfinished {
			if _, err := e.take(ctx, &barrier{ending: true, cyclesQuiet: true, final: true}, pending); err != nil {
				return err
			}
			return e.publish(ctx, true)
		}
		for cut := time.Now(); retry.Sleep(ctx, settling.After(looks)) == nil && e.shared.canWait(time.Since(cut)); {
			looks++
		}
	}
}

// An ending is how far a bolt has got with the end of the run.
type ending struct {
	lastTicked, finished bool
	stopSeen             time.Time
}

// conclude does what is due once no more input can come.
func (l *boltLoop) conclude(ctx context.Context) (err error) {
	if !l.lastTicked && l.ticker != nil {
		l.lastTicked = true
		if err := l.tick(ctx); err != nil {
			return err
		}
	}
	finisher, can := l.bolt.(component.Finisher)
	if l.finished = l.finished || !can && l.timers == nil || l.Stopping() || l.engine.inputUnread(); l.finished {
		return nil
	}
	if err := l.drain(ctx); err != nil || !l.timeEnded() {
		return err
	}
	if l.finished = true; can {
		l.finished, err = finisher.Finish(ctx)
	}
	return err
}

// holds reports whether tuples that the bolt was given may yet lead to more.
func (l *boltLoop) holds() bool {
	looping := l.fedBack() || l.inbox.feedbackBytes() > 0
	return !l.outOfTime() && (looping || l.backlog.Holding || l.replayer != nil && l.replayer.busy())
}

// outOfTime reports whether a stop has waited long enough. Unfinished trees are in the checkpoint.
func (l *boltLoop) outOfTime() bool {
	if !l.Stopping() {
		return false
	}
	if l.stopSeen.IsZero() {
		l.stopSeen = l.Now()
	}
	return l.Now().Sub(l.stopSeen) >= l.node.Settings.StopGrace()
}
