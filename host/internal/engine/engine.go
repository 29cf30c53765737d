// Package engine runs a checked topology.
//
// Each task is one goroutine that owns its component, state and outputs. Tasks
// share nothing but their inboxes, which carry batches and barriers in order. The
// coordinator sends a barrier through the graph, gathers what every task changed
// before it, and commits that as one cut. The engine knows components only by the
// interfaces of package component.
package engine

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
)

// A Clock tells the time for ticks, checkpoints and timeouts.
type Clock interface {
	Now() time.Time
	After(d time.Duration) <-chan time.Time
}

type systemClock struct{}

func (systemClock) Now() time.Time                         { return time.Now() }
func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

// Options say how to run.
type Options struct {
	Once  bool          // End when every spout is done.
	Idle  time.Duration // See capability.TrackingTask.
	Files string        // The folder that holds each component's own.
	Log   *slog.Logger
	Clock Clock // Nil means the system's.
	// Replay, if set, takes the place of the spouts. It goes with Once.
	Replay *Replay
	// Hand, if set, drives the run.
	Hand *Hand
	// Term, if set, is the host's share of a cluster.
	Term *cluster.Term
	// StateFlags are what another command needs to find this state, each after a space.
	StateFlags string
}

// An Engine runs a topology once.
type Engine struct {
	Options
	topology *topology.Topology
	store    *store.Store

	// layout is held to change which tasks there are, and by goroutines outside the run to look at them.
	layout sync.RWMutex
	nodes  []*node
	tasks  []*task
	spouts []*task
	opened sync.WaitGroup
	feeder *feeder  // Nil unless this is a replay.
	shared *sharing // Nil unless there is a Term.

	watchers watchers
	accounts accounts
	requests requests
	controls

	// These are the coordinator's.
	publishAt  time.Time // When a Publisher wants its next turn.
	barriers   int64     // How many it has sent.
	finishings []finishing

	stopping    atomic.Bool
	spoutsLeft  atomic.Int64
	active      atomic.Bool  // Something has happened since the last barrier was sent.
	dirtyBytes  atomic.Int64 // Changes that no barrier has cut yet.
	committing  atomic.Bool  // Changes have been cut, and are not yet durable.
	hurried     atomic.Bool  // Someone is waiting for a checkpoint.
	attention   signal       // One of the above has changed.
	replayed    atomic.Pointer[ReplayStatus]
	parts       chan part
	checkpoints atomic.Int64
	letters     atomic.Int64 // Committed in this run.
	lookAt      time.Time    // When a watermark may move though nothing happens.
}

// A node is a component and its tasks.
type node struct {
	*topology.Node                // As it was loaded.
	current        *topology.Node // As its present tasks were planned.
	ids            []int          // Of all the tasks that it has had, by index.

	tasks     []*task
	producers []*node
	eventTime *eventTime // Nil unless it goes by that.
	followed  bool       // Another's watermark depends on its progress.
	feedsTime bool       // Another's watermark depends on the tuples that it passes on.
	letterLog letterLog
	nodeShare

	collected []string // Its streams that lead to a collector of requests.
	stray     request.Stray
}

// A signal wakes one goroutine. Signals that are not yet received count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New connects the tasks of t, which will keep their state in st.
func New(t *topology.Topology, st *store.Store, o Options) (*Engine, error) {
	if o.Clock == nil {
		o.Clock = systemClock{}
	}
	e := &Engine{Options: o, topology: t, store: st, attention: newSignal()}
	e.prepareControls()
	if err := CheckShapes(t, st, o); err != nil {
		return nil, err
	} else if o.Term != nil {
		e.shared = &sharing{engine: e, Term: o.Term}
	}
	byPlan := map[*topology.Node]*node{}
	for _, planned := range t.Nodes {
		if planned.Requests && (o.Hand != nil || o.Replay != nil) {
			continue
		}
		n := &node{Node: planned, current: planned, ids: slices.Clone(planned.TaskIDs[planned.Name])}
		n.dormant = o.Term != nil && n.Alone && !o.Term.Has(0)
		for index := range n.Parallelism {
			task, err := newTask(e, n, planned, index)
			if err != nil {
				return nil, err
			}
			n.tasks = append(n.tasks, task)
		}
		byPlan[planned] = n
		e.nodes = append(e.nodes, n)
	}
	e.listTasks()
	for _, n := range e.nodes {
		for input, edge := range n.Edges {
			n.producers = append(n.producers, byPlan[edge.From])
			if edge.Crossing == "" {
				n.connect(input)
			} else if err := e.shared.cross(n, input); err != nil {
				return nil, err
			}
		}
	}
	if e.prepareRequests(); o.Hand != nil {
		e.takeInHand()
	}
	for _, n := range e.nodes {
		if err := e.startEventTime(n); err != nil {
			return nil, err
		}
	}
	e.spoutsLeft.Store(int64(len(e.spouts)))
	if e.shared != nil {
		if err := e.shared.prepare(); err != nil {
			return nil, err
		}
	} else if o.Replay != nil {
		if err := e.prepareReplay(); err != nil {
			return nil, err
		}
	}
	return e, e.restorePending()
}

func (e *Engine) listTasks() {
	e.tasks, e.spouts = nil, nil
	for _, n := range e.nodes {
		if n.Requests {
			continue
		}
		if e.tasks = append(e.tasks, n.tasks...); n.IsSpout {
			e.spouts = append(e.spouts, n.tasks...)
		}
	}
	e.parts = make(chan part, len(e.tasks))
}

// connect leads one of the node's inputs from each of its producer's tasks.
func (n *node) connect(input int) {
	for _, sender := range n.producers[input].tasks {
		sender.connect(n.current.Edges[input], input, n)
	}
}

// Run processes tuples until the input ends under Once, or until Stop, and then
// commits. If it fails or ctx ends first, what came after the last checkpoint is forgotten.
func (e *Engine) Run(ctx context.Context) error {
	defer e.endSteering(errStopping)
	if e.feeder != nil {
		return e.replay(ctx)
	}
	if err := e.store.SetStage(store.Stage{Reading: true}); err != nil {
		return err
	}
	if err := e.process(ctx); err != nil || !e.Once || e.stopping.Load() {
		return err
	}
	return e.store.SetStage(store.Stage{})
}

func (e *Engine) process(ctx context.Context) error {
	e.group, e.running = errgroup.WithContext(ctx)
	later := slices.DeleteFunc(slices.Clone(e.tasks), func(t *task) bool { return t.node.Listens })
	e.opened.Add(len(e.tasks) + len(e.requests.tasks()))
	for _, t := range e.spouts {
		if t.node.Listens {
			e.launch(e.running, t)
		}
	}
	if err := e.redeliver(e.running); err != nil {
		e.group.Go(func() error { return err }) // Unless a spout has failed first.
		<-e.running.Done()
		e.opened.Add(-len(later) - len(e.requests.tasks()))
		return e.group.Wait()
	}
	defer e.serveRequests()()
	for _, t := range later {
		e.launch(e.running, t)
	}
	e.group.Go(e.admitRequests)
	stopSharing := e.shared.start()
	e.group.Go(func() error {
		defer e.endSteering(errStopping)
		defer e.requests.finish.send()
		defer stopSharing()
		return e.coordinate(e.running)
	})
	return e.group.Wait()
}

// Stop makes Run take no more input, finish what is under way, and return.
func (e *Engine) Stop() {
	e.layout.RLock()
	defer e.layout.RUnlock()
	e.stopping.Store(true)
	e.endSteering(errStopping)
	e.attention.send()
	e.requests.finish.send()
	for _, t := range e.tasks {
		t.Wake()
	}
}

// touch notes that there is something for a checkpoint to commit.
func (e *Engine) touch() {
	if !e.active.Load() && e.active.CompareAndSwap(false, true) {
		e.attention.send()
	}
}
