package engine

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/topohost/topohost/host/internal/lifetime"
	"github.com/topohost/topohost/host/unstable/api"
)

var (
	errStopping  = api.Errorf(http.StatusConflict, "the topology is stopping")
	errFinishing = api.Errorf(http.StatusConflict, "the topology has read all its input, and is about to end")
	errReplaying = api.Errorf(http.StatusLocked, "this host only replays dead letters, and then ends")
)

// controls are how a run is steered from outside.
type controls struct {
	// steerable ends, with the reason, when the run can no longer be changed.
	steerable   context.Context //nolint:containedctx // It lasts as long as the run.
	endSteering context.CancelCauseFunc
	ready       chan struct{} // Closed once every task is open.
	turn        chan struct{} // Held by the one request that may change tasks or dead letters.
	errands     chan *errand

	// These are set before ready is closed.
	group   *errgroup.Group
	running context.Context //nolint:containedctx // That of the tasks.

	switching   sync.Mutex // Keeps the log of activations in their order.
	deactivated atomic.Bool
	rebalancing atomic.Bool
	draining    atomic.Bool  // A rebalance is waiting for trees to finish.
	failedAgain atomic.Int64 // Dead letters that descend from replayed ones.
}

func (c *controls) prepareControls() {
	c.steerable, c.endSteering = context.WithCancelCause(context.Background())
	c.ready, c.turn, c.errands = make(chan struct{}), make(chan struct{}, 1), make(chan *errand, 1)
}

// admitRequests lets requests in once the tasks are open, and keeps the run from returning while one has the turn.
func (e *Engine) admitRequests() error {
	defer context.AfterFunc(e.running, func() { e.endSteering(errStopping) })()
	if e.opened.Wait(); e.running.Err() == nil {
		close(e.ready)
	}
	<-e.steerable.Done()
	e.turn <- struct{}{}
	return nil
}

// Phase says what the topology is doing. It may be called at any time.
func (e *Engine) Phase() api.State {
	switch {
	case e.steerable.Err() != nil:
		return api.Stopping
	case !isClosed(e.ready):
		return api.Starting
	case e.rebalancing.Load():
		return api.Rebalancing
	case e.deactivated.Load():
		return api.Inactive
	}
	return api.Active
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// paused reports whether spouts must not be asked for tuples. A stop asks them for their last.
func (e *Engine) paused() bool {
	return (e.deactivated.Load() || e.draining.Load()) && !e.stopping.Load()
}

func (e *Engine) setPaused(reason *atomic.Bool, paused bool) (changed bool) {
	changed = reason.Swap(paused) != paused
	e.layout.RLock()
	defer e.layout.RUnlock()
	for _, t := range e.spouts {
		t.wake.send()
	}
	e.attention.send()
	return changed
}

func (e *Engine) switchSpouts(off bool, news string) (changed bool, err error) {
	e.switching.Lock()
	defer e.switching.Unlock()
	if err := e.refusal(); err != nil {
		return false, err
	}
	if changed = e.setPaused(&e.deactivated, off); changed {
		e.Log.Info(news)
	}
	return changed, nil
}

// refusal returns why the run cannot be steered, if it cannot.
func (e *Engine) refusal() error {
	if e.Replay != nil {
		return errReplaying
	}
	return context.Cause(e.steerable)
}

// Activate has the spouts asked for tuples again. Like the other controls, it returns a sentence on what it did.
func (e *Engine) Activate() (string, error) {
	const news = "activated: the spouts take input again"
	if changed, err := e.switchSpouts(false, news); !changed {
		return "it is active already", err
	}
	return news, nil
}

// Deactivate stops the spouts, and waits until what is under way is committed. If ctx ends first, they stay stopped.
func (e *Engine) Deactivate(ctx context.Context) (string, error) {
	const news = "deactivated: the spouts take no input"
	if _, err := e.switchSpouts(true, news+" until the topology is activated"); err != nil || !isClosed(e.ready) {
		return news, err
	}
	ctx, release := lifetime.Within(ctx, e.steerable)
	defer release(nil)
	for tries := newTries(e.nodes); ; {
		found, err := e.send(ctx, &errand{})
		switch {
		case !e.deactivated.Load():
			return "", api.Errorf(http.StatusConflict, "another request has activated it again")
		case err != nil && ctx.Err() != nil:
			return "", err
		case err != nil:
			return fmt.Sprintf("%s, but what is under way cannot finish while %v", news, err), nil
		case !found.declined && !found.busy:
			return news + ", and all that was under way is committed", nil
		case !tries.again():
			return news + ", but some tuples are still unfinished", nil
		}
	}
}

// StopAfter deactivates the spouts, and calls stop after a time, if any. The topology counts as stopping from now.
func (e *Engine) StopAfter(wait time.Duration, stop func()) {
	e.switching.Lock()
	defer e.switching.Unlock()
	e.endSteering(errStopping)
	if wait == 0 {
		stop()
		return
	}
	e.setPaused(&e.deactivated, true)
	time.AfterFunc(wait, stop)
}

// Deactivated reports whether the spouts have been asked to take no input.
func (e *Engine) Deactivated() bool { return e.deactivated.Load() }

// inTurn calls action when the tasks are open and no other action is under way.
func (e *Engine) inTurn(ctx context.Context, action func(context.Context) error) error {
	if err := e.refusal(); err != nil {
		return err
	}
	ctx, release := lifetime.Within(ctx, e.steerable)
	defer release(nil)
	select {
	case <-e.ready:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case e.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-e.turn }()
	if err := e.refusal(); err != nil {
		return err
	}
	return action(ctx)
}

// tries space out the looks at components that are to come to rest, for as long as a stop would wait for them.
type tries struct {
	until time.Time
	looks int
}

func newTries(nodes []*node) *tries {
	var grace time.Duration
	for _, n := range nodes {
		grace = max(grace, n.Settings.StopGrace())
	}
	return &tries{until: time.Now().Add(grace)}
}

// again waits a moment, and reports whether there is time for another look.
func (t *tries) again() bool {
	t.looks++
	time.Sleep(settling.After(t.looks))
	return time.Now().Before(t.until)
}
