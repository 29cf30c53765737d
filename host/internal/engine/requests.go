package engine

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/unstable/api"
)

const (
	// requestGrace is how long the end of a run waits for answers, and requestDrain how long a rebalance does.
	requestGrace = 2 * time.Second
	requestDrain = 10 * time.Second
)

// requests is the side of a run that serves DRPC. Its tasks are not among Engine.tasks:
// they get no checkpoint's barrier, so neither side ever waits for the other.
type requests struct {
	desk  *request.Desk
	nodes []*node

	serving context.Context //nolint:containedctx // That of its tasks.
	finish  signal

	// A commit can be read a moment before it is on disk, so requests read a view that is taken after that.
	viewLock sync.RWMutex
	view     *store.View

	hold     *hold // Of the latest rebalance.
	unparked int   // How many tasks its barrier has yet to reach.
}

// Desk returns where requests are made.
func (e *Engine) Desk() *request.Desk { return e.requests.desk }

func (e *Engine) prepareRequests() {
	var offered []request.Terms
	for _, n := range e.nodes {
		if entrance, is := n.Definition.(request.Entrance); is {
			offered = append(offered, entrance.Terms())
		}
		if n.Requests {
			e.requests.nodes = append(e.requests.nodes, n)
		}
	}
	e.requests.desk, e.requests.finish = request.NewDesk(offered, e.refuseRequest), newSignal()
	e.requests.findCollected()
}

func (e *Engine) refuseRequest() *request.Error {
	if e.Phase() == api.Stopping {
		return request.Stopping
	} else if e.deactivated.Load() {
		return request.Unavailable("the topology is deactivated")
	}
	return nil
}

func (r *requests) tasks() (all []*task) {
	for _, n := range r.nodes {
		all = append(all, n.tasks...)
	}
	return all
}

// serveRequests starts the tasks, and ends them at the signal to finish. Call release after they have ended.
func (e *Engine) serveRequests() (release func()) {
	r := &e.requests
	if len(r.nodes) == 0 {
		return func() {}
	} else if e.Once {
		e.Log.Warn(`--once ends when the other spouts have, and does not wait for requests to "drpc" spouts`)
	}
	serving, cancel := context.WithCancel(e.running)
	r.serving = serving
	r.setView(new(e.store.View()))
	r.openWindows()
	for _, t := range r.tasks() {
		e.launch(serving, t)
	}
	e.group.Go(func() error {
		defer cancel()
		select {
		case <-r.finish:
		case <-serving.Done():
		}
		grace, release := context.WithTimeout(serving, requestGrace)
		defer release()
		r.desk.Finish(grace)
		return nil
	})
	return func() { r.setView(nil) }
}

// showCommit lets requests read a checkpoint that is on disk.
func (e *Engine) showCommit() {
	if len(e.requests.nodes) > 0 {
		e.requests.setView(new(e.store.View()))
	}
}

func (r *requests) setView(view *store.View) {
	r.viewLock.Lock()
	old := r.view
	r.view = view
	r.viewLock.Unlock()
	if old != nil {
		old.Close()
	}
}

// findCollected marks the streams that lead to a collector.
func (r *requests) findCollected() {
	for _, n := range slices.Backward(r.nodes) {
		if n.stray.Bolt = n.Name; n.collects() || len(n.collected) > 0 {
			for i, from := range n.producers {
				from.collected = append(from.collected, n.Inputs[i].Name)
			}
		}
	}
}

func (n *node) collects() bool {
	_, does := n.Definition.(request.Collecting)
	return does
}

// openWindows lets the spouts take requests, for the tasks that there now are.
func (r *requests) openWindows() {
	for _, n := range r.nodes {
		entrance, is := n.Definition.(request.Entrance)
		if !is {
			continue
		}
		path := r.pathFrom(n)
		for _, t := range n.tasks {
			w := &request.Window{Path: path, Wake: t.Wake, Settled: t.countAnswer}
			r.desk.Open(entrance.Terms().Function, w)
			t.window.Store(w)
			t.Wake()
		}
	}
}

// pathFrom puts each collector that a spout leads to in the stage after all those that lead to it.
func (r *requests) pathFrom(spout *node) *request.Path {
	path := request.NewPath(spout.Name)
	passed := map[*node]int{spout: 0} // How many stages are over when a node emits its last.
	for _, n := range r.nodes {
		stage := -1
		for _, from := range n.producers {
			if before, reached := passed[from]; reached {
				stage = max(stage, before)
			}
		}
		if stage < 0 {
			continue
		}
		if passed[n] = stage; n.Tracks {
			path.Strays = append(path.Strays, &n.stray)
		} else if n.collects() {
			collector := request.Collector{Spread: n.Definition.(request.Collecting).Spread()}
			for _, t := range n.tasks {
				collector.Tasks = append(collector.Tasks, t.Mailbox())
			}
			path.Add(stage, collector)
			passed[n]++
		}
	}
	return path
}

// holdRequests parks the tasks, with no request under way, if a rebalance is to replace any. New requests wait until release.
func (e *Engine) holdRequests(ctx context.Context, crews []*crew) (release func(), err error) {
	if !slices.ContainsFunc(crews, func(c *crew) bool { return c.node.Requests }) {
		return func() {}, nil
	}
	r := &e.requests
	limited, cancel := context.WithTimeout(ctx, requestDrain)
	defer cancel()
	if release = r.openWindows; r.desk.Drain(limited) && r.awaitParked(limited) {
		h := &hold{parked: make(chan struct{}, len(r.tasks())), released: make(chan struct{})}
		r.hold, r.unparked = h, len(r.tasks())
		release = func() {
			r.openWindows()
			close(h.released)
		}
		b := &barrier{hold: h}
		for _, t := range r.tasks() {
			if t.node.IsSpout {
				t.asked.Store(b)
				t.wake.send()
			}
		}
		if r.awaitParked(limited) {
			return release, nil
		}
	}
	if release(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, api.Errorf(http.StatusConflict, "its bolts were still working on DRPC requests after %s", requestDrain)
}

func (r *requests) awaitParked(ctx context.Context) bool {
	for ; r.unparked > 0; r.unparked-- {
		select {
		case <-r.hold.parked:
		case <-ctx.Done():
			return false
		}
	}
	return true
}
