package engine

import (
	"context"
	"net/http"
	"time"

	"github.com/topohost/topohost/host/unstable/api"
)

// errandPatience is how long a request waits for a checkpoint that something outside is holding up.
const errandPatience = 2 * time.Second

// An errand is a checkpoint that a request has asked for.
type errand struct {
	// before, unless nil, is called by the coordinator while no barrier is on its way. Its error ends the run.
	before func(pending *checkpoint) error
	hold   *hold // Nil unless the topology is to stand still afterwards.
	done   chan findings
}

// A hold parks each task behind a barrier, and then the coordinator. Until it is released, the request may use all that is theirs.
type hold struct {
	leaving  []*node // Those whose tasks may be replaced.
	parked   chan struct{}
	released chan struct{}
}

// findings are how things stood at an errand's cut.
type findings struct {
	declined  bool // So it is not committed.
	busy      bool // Some task had unfinished trees.
	replaying bool // Some of those came from dead letters.
}

// send has the coordinator run an errand. After an error it may yet do so.
func (e *Engine) send(ctx context.Context, r *errand) (findings, error) {
	r.done = make(chan findings, 1)
	for queue, overdue := e.errands, time.Tick(errandPatience); ; {
		select {
		case queue <- r:
			queue = nil
			e.attention.send()
		case found := <-r.done:
			return found, nil
		case <-overdue:
			if err := e.obstacle(); err != nil {
				return findings{}, err
			}
		case <-ctx.Done():
			return findings{}, context.Cause(ctx)
		}
	}
}

// obstacle names a bolt that is waiting for something outside, or is paused.
func (e *Engine) obstacle() error {
	e.layout.RLock()
	defer e.layout.RUnlock()
	for _, t := range e.tasks {
		if cause := t.waitingCause(); cause != "" && !t.node.IsSpout {
			return api.Errorf(http.StatusConflict, "%s is waiting: %s", t.node, cause)
		}
	}
	return nil
}

// takeNext takes a checkpoint, for an errand if there is one.
func (e *Engine) takeNext(ctx context.Context, b *barrier, pending *checkpoint) error {
	select {
	case r := <-e.errands:
		return e.runErrand(ctx, r, b, pending)
	default:
		_, err := e.take(ctx, b, pending)
		return err
	}
}

func (e *Engine) runErrand(ctx context.Context, r *errand, b *barrier, pending *checkpoint) error {
	if r.before != nil {
		if err := r.before(pending); err != nil {
			return err
		}
	}
	b.hold = r.hold
	against, err := e.take(ctx, b, pending)
	if err != nil {
		return err
	}
	found := findings{declined: against.declined}
	for _, t := range e.tasks {
		found.busy, found.replaying = found.busy || t.progress.busy, found.replaying || t.progress.replaying
		if r.hold != nil {
			<-r.hold.parked // A task that has handed in its part gets there without waiting.
		}
	}
	if r.done <- found; r.hold != nil {
		<-r.hold.released
	}
	return nil
}

// standStill takes a checkpoint, and calls action before any task goes on from it.
func (e *Engine) standStill(ctx context.Context, leaving []*node, action func(findings) error) error {
	h := &hold{leaving: leaving, parked: make(chan struct{}, len(e.tasks)), released: make(chan struct{})}
	defer close(h.released)
	found, err := e.send(ctx, &errand{hold: h})
	if err != nil {
		return err
	}
	return action(found)
}

// leavesAt follows the passing of a barrier. It waits out any hold, and reports whether the task is to end.
func (t *task) leavesAt(b *barrier) bool {
	if b.hold == nil {
		return b.final
	}
	b.hold.parked <- struct{}{}
	<-b.hold.released
	return t.retired
}
