package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/api"
)

// A crew is the tasks that a rebalance has ready for a component.
type crew struct {
	node    *node
	size    int
	planned *topology.Node

	// tasks and definition are the new ones until the crew is installed, and then the old.
	tasks      []*task
	definition component.Definition
	cancel     func() // Ends new tasks that are not installed.
	opened     chan error
	installed  chan struct{}
}

// membership is a task's part in a rebalance.
type membership struct {
	definition component.Definition
	crewSize   int   // How many tasks its component has, with it.
	crew       *crew // Nil for one of the first tasks.
	retired    bool
	exhausted  bool // A spout is Done.
	exited     chan struct{}
}

func eachCrew(crews []*crew, action func(*crew) error) error {
	errs := make([]error, len(crews))
	var all sync.WaitGroup
	for i, c := range crews {
		all.Go(func() { errs[i] = action(c) })
	}
	all.Wait()
	return cmp.Or(errs...)
}

// prepare plans and opens the new tasks, while the old ones work. If they read state as they
// open, it would be out of date by the cut. They are then only planned, and install opens them.
func (c *crew) prepare(ctx context.Context, e *Engine, ids map[string][]int) error {
	if err := c.plan(ctx, e, ids); err != nil {
		return err
	}
	if err := c.open(ctx, e); err != nil || !slices.ContainsFunc(c.tasks, func(t *task) bool { return t.writer.State().Used() }) {
		return err
	}
	_ = c.dismiss()
	return c.plan(ctx, e, ids)
}

func (c *crew) plan(ctx context.Context, e *Engine, ids map[string][]int) (err error) {
	if c.planned, err = e.topology.Replan(ctx, c.node.Node, ids); ctx.Err() != nil && err != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return api.Errorf(http.StatusBadRequest, "%v", err)
	}
	c.definition = c.planned.Definition
	return nil
}

func (c *crew) open(ctx context.Context, e *Engine) error {
	parent := e.running
	if c.node.Requests {
		parent = e.requests.serving
	}
	running, cancel := context.WithCancel(parent)
	c.cancel, c.opened, c.installed = cancel, make(chan error, c.size), make(chan struct{})
	for index := range c.size {
		t, err := newTask(e, c.node, c.planned, index)
		if err != nil {
			return err
		}
		t.crew, c.tasks = c, append(c.tasks, t)
		e.launch(running, t)
	}
	for range c.size {
		select {
		case err := <-c.opened:
			if err != nil {
				return fmt.Errorf("%s: %w", c.node, err)
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// dismiss ends the tasks and the definition that the crew is left with.
func (c *crew) dismiss() error {
	if c.cancel != nil && !isClosed(c.installed) {
		c.cancel()
	}
	for _, t := range c.tasks {
		<-t.exited
	}
	if closer, can := c.definition.(io.Closer); can && !c.node.KeepsDefinition() {
		_ = closer.Close() // All that its tasks did is committed, or was never wanted.
	}
	c.tasks, c.definition, c.cancel = nil, nil, nil
	return nil
}

// launch runs a task. Its failure is the run's, unless it has been replaced or was never installed.
func (e *Engine) launch(ctx context.Context, t *task) {
	t.exited = make(chan struct{})
	e.group.Go(func() error {
		defer close(t.exited)
		switch err := t.run(ctx); {
		case err == nil || t.crew != nil && !isClosed(t.crew.installed):
		case t.node.Requests && ctx.Err() != nil: // That is how they are ended.
		case t.retired:
			t.log.Warn("a task that was replaced failed to close: " + err.Error())
		default:
			return fmt.Errorf("%s: %w", t.node, err)
		}
		return nil
	})
}

// reportOpen says how opening the task's component went.
func (t *task) reportOpen(err error) {
	if t.crew == nil {
		t.engine.opened.Done()
	} else {
		t.crew.opened <- err
	}
}

// awaitStart waits until a task that is open may work. At the start of a run, spouts wait for all the others.
func (t *task) awaitStart(ctx context.Context) error {
	if t.crew == nil {
		if t.node.IsSpout {
			t.engine.opened.Wait()
		}
		return nil
	}
	select {
	case <-t.crew.installed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// install puts the crews in the place of their components' tasks. The topology stands still, and all is committed.
func (e *Engine) install(ctx context.Context, crews []*crew) error {
	err := eachCrew(crews, func(c *crew) (err error) {
		if c.tasks == nil {
			return c.open(ctx, e)
		}
		for _, t := range c.tasks {
			err = errors.Join(err, t.writer.State().Refresh())
		}
		return err
	})
	if err != nil {
		return err
	}
	pending, err := e.store.Pending()
	if err != nil {
		return err
	}
	release, err := e.holdRequests(ctx, crews)
	if err != nil {
		return err
	}
	defer release()
	e.layout.Lock()
	defer e.layout.Unlock()
	if e.stopping.Load() { // A task that was setting up may have given up.
		return errStopping
	}
	e.swap(crews)
	for _, c := range crews {
		for _, left := range pending {
			if left.Component == c.node.Name && !c.node.IsSpout && !c.node.Requests {
				c.node.inherit(left)
			}
		}
	}
	for _, c := range crews {
		close(c.installed)
	}
	return nil
}

func (e *Engine) swap(crews []*crew) {
	replaced := map[*node]bool{}
	for _, c := range crews {
		n := c.node
		for _, old := range n.tasks {
			if old.retired = true; n.IsSpout && !n.Requests && !old.exhausted {
				e.spoutsLeft.Add(-1)
			}
		}
		if n.IsSpout && !n.Requests {
			e.spoutsLeft.Add(int64(c.size))
		}
		n.tasks, c.tasks, n.current, replaced[n] = c.tasks, n.tasks, c.planned, true
		if !n.KeepsDefinition() { // The topology closes the one that it has at the end.
			n.Definition, c.definition = c.definition, n.Definition
		}
	}
	e.listTasks()
	for _, c := range crews {
		others := e.tasks
		if c.node.Requests {
			others = e.requests.tasks()
		}
		for _, old := range c.tasks {
			old.disconnect(others)
		}
	}
	for _, n := range e.nodes {
		for input, from := range n.producers {
			if replaced[n] || replaced[from] {
				n.connect(input)
			}
		}
	}
}

// disconnect takes the lanes of a retired task, and the routes that lead to it, from the tasks that go on.
func (t *task) disconnect(others []*task) {
	for _, l := range t.lanes {
		l.inbox.remove(l)
	}
	leadsHere := func(l *lane) bool { return l.inbox == t.inbox }
	for _, other := range others {
		other.lanes = slices.DeleteFunc(other.lanes, leadsHere)
		for _, out := range other.streams {
			out.routes = slices.DeleteFunc(out.routes, func(r *route) bool { return slices.ContainsFunc(r.lanes, leadsHere) })
			if direct := out.direct[t.taskID]; direct != nil {
				delete(out.direct, t.taskID)
				other.all = slices.DeleteFunc(other.all, func(o *outlet) bool { return o == direct })
			}
		}
	}
}

// tickBeforeLeaving gives a task that may be replaced at b the tick that the end of a run would, to emit what it has gathered.
func (l *boltLoop) tickBeforeLeaving(ctx context.Context, b *barrier) error {
	if b.hold == nil || l.ticker == nil || l.flushedAt == l.receipts.given || !slices.Contains(b.hold.leaving, l.node) {
		return nil
	}
	err := l.awaitRoom(ctx)
	if err == nil {
		err = l.tick(ctx)
	}
	l.flushedAt = l.receipts.given
	return err
}

func (in *inbox) remove(gone *lane) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.lanes = slices.DeleteFunc(in.lanes, func(l *lane) bool { return l == gone }); !gone.feedback {
		in.forward--
	}
}
