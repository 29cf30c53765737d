package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/loader"
	"github.com/topohost/topohost/host/internal/monitor"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/steering"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/api"
	"github.com/topohost/topohost/host/unstable/broker"
)

// DefaultIdle is the default of RunOptions.Idle.
const DefaultIdle = 5 * time.Second

// RunOptions say how to run a topology. The zero value runs until stopped, with the default state folder.
type RunOptions struct {
	StateDir string // Empty means File.StateDir.
	Once     bool   // Process what is there, and end.
	Fresh    bool   // Forget all state, and empty the files that the topology writes.
	// Idle is how long a multilang spout must emit nothing to count as finished under Once. 0 means DefaultIdle.
	Idle time.Duration
	// Deadline, unless zero, ends Open's wait for a first file to take fields from.
	Deadline time.Time
	Log      *slog.Logger // Nil means slog.Default.
	Clock    Clock        // Nil means the system's.
	// Replay, if set, feeds dead letters to the bolts that rejected them, reads no other input, and ends.
	Replay *LetterQuery
	// Server, if set, also serves the API on the network.
	Server *Server
	// Killed, if set, is called when a request of the API stops the run.
	Killed func()

	// Cluster, if set, shares the work with the other hosts that run the topology there.
	//
	// Unstable: it exposes the client library of Kafka.
	Cluster *broker.Cluster

	disk vfs.FS // For tests. Nil means the real one.
}

// A Clock tells the time for ticks, checkpoints and timeouts. Any goroutine may call it.
type Clock interface {
	Now() time.Time
	After(d time.Duration) <-chan time.Time
}

// A Run is a topology that is ready to process tuples. Call Process, once.
type Run struct {
	Summary
	StateDir string
	// Unstable: StateFlags is what File.StateFlags returns for this run.
	StateFlags string

	engine   *engine.Engine
	monitor  *monitor.Monitor
	store    *store.Store
	topology *topology.Topology
	server   *Server
	controls steering.Controls
	closers  []func() error

	ownsServer bool
	// sharer, if set, makes a Run of its own for each share of a cluster. This one then has no engine.
	sharer  *sharer
	cluster func() *api.Cluster // Of such a Run.
}

// Open checks the topology, starts its subprocesses and takes its state folder. ctx bounds only that.
// If Open succeeds, only Process releases them.
func (f File) Open(ctx context.Context, o RunOptions) (*Run, error) {
	if o.Replay != nil {
		o.Once, o.Fresh = true, false
	}
	ownsServer := o.Server == nil
	if ownsServer {
		o.Server = newServer(o.Log)
	}
	o.Log = o.Server.journal.Keep(cmp.Or(o.Log, slog.Default()))
	t, err := f.load(ctx, true, o)
	if err != nil {
		return nil, err
	}
	r := &Run{Summary: summarize(t), StateFlags: f.StateFlags(o.StateDir)}
	o.StateDir = cmp.Or(o.StateDir, loader.DefaultStateDir(t.Name, t.Dir))
	if err := o.checkFieldsKnown(t); err != nil {
		t.Close()
		return nil, err
	}
	r.StateDir, r.topology, r.server, r.ownsServer = o.StateDir, t, o.Server, ownsServer
	if o.Cluster == nil {
		r.onClose(t.Close)
	} else {
		r.sharer = newSharer(r, f, o)
	}
	if err := r.open(ctx, t, o); err != nil {
		return nil, r.end(err)
	}
	return r, nil
}

func (r *Run) open(ctx context.Context, t *topology.Topology, o RunOptions) error {
	dir := statedir.Dir(o.StateDir)
	hold := dir.Hold
	if o.Replay != nil {
		hold = dir.HoldExisting
	}
	release, err := hold(ctx, o.Log)
	if err != nil {
		return err
	}
	r.closers = append(r.closers, release)
	storeOptions := store.Options{Log: o.Log, FS: o.disk}
	if err := store.CheckFormat(dir.Store(), storeOptions); err != nil {
		return err
	}
	options := r.engineOptions(o)
	if err := engine.Attach(t, options); err != nil {
		return err
	}
	reset := func() (err error) {
		for _, outbox := range t.Outboxes() {
			err = errors.Join(err, outbox.Reset(ctx))
		}
		return err
	}
	if r.sharer == nil {
		err = dir.StartOver(o.Fresh, reset)
	} else {
		err = r.sharer.startOver(ctx, reset)
	}
	if err != nil {
		return err
	}
	if r.store, err = store.Open(dir.Store(), storeOptions); err != nil {
		return err
	}
	r.closers = append(r.closers, r.store.Close)
	stopSocket := func() {}
	r.onClose(func() { stopSocket() }) // It opens after the routes, and must outlast them.
	if r.sharer != nil {
		err = r.sharer.join(ctx)
	} else if err = inspect.CheckUnshared(r.store, dir, "Run the topology with --cluster, or give --state another folder"); err == nil {
		err = r.start(options, o)
	}
	if err == nil {
		stopSocket = r.server.listenIn(dir, r.store)
	}
	return err
}

func (r *Run) engineOptions(o RunOptions) engine.Options {
	return engine.Options{
		Once: o.Once, Idle: cmp.Or(o.Idle, DefaultIdle), Files: statedir.Dir(o.StateDir).Files(), Log: o.Log, Clock: o.Clock,
		Replay: (*engine.Replay)(o.Replay), StateFlags: r.StateFlags,
	}
}

// start makes the engine, and lets the server answer for it.
func (r *Run) start(options engine.Options, o RunOptions) (err error) {
	t := r.topology
	if r.engine, err = engine.New(t, r.store, options); err != nil {
		return err
	}
	r.monitor = monitor.New(t.Name, r.Guarantees, r.engine)
	r.monitor.Cluster = r.cluster
	r.onClose(r.monitor.Start())
	r.controls = steering.Controls{Names: r.monitor.Names, Engine: r.engine, Log: o.Log, Stop: func() {
		if o.Killed != nil {
			o.Killed()
		}
		r.Stop()
	}}
	r.onClose(r.server.attach(r))
	return nil
}

// Process runs the topology to its end and releases everything. If it fails, or
// ctx ends first, the next run resumes from the last checkpoint.
func (r *Run) Process(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.store.Health(), cancel)()
	if r.sharer != nil {
		return r.end(r.sharer.process(ctx))
	}
	return r.end(r.engine.Run(ctx))
}

// Stop makes Process take no more input, finish and commit what is under way, and return. It does not wait, and any goroutine may call it.
func (r *Run) Stop() {
	if r.sharer != nil {
		r.sharer.stop()
	} else {
		r.engine.Stop()
	}
}

func (r *Run) onClose(action func()) {
	r.closers = append(r.closers, func() error { action(); return nil })
}

func (r *Run) release() (err error) {
	for _, closer := range slices.Backward(r.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// end releases everything, and returns what went wrong. After a failure of the store, all else only follows from that.
func (r *Run) end(err error) error {
	err = errors.Join(err, r.release())
	if r.store != nil && r.store.Health().Err() != nil {
		err = context.Cause(r.store.Health())
	}
	if r.server.farewell.Note(err); r.ownsServer {
		r.server.Close()
	}
	return err
}

// checkFieldsKnown refuses to run a topology whose bolts could not be planned for want of input.
func (o RunOptions) checkFieldsKnown(t *topology.Topology) error {
	var known, unknown int
	for _, n := range t.Nodes {
		if n.IsSpout && n.OutputsUnknown {
			unknown++
		} else if n.IsSpout {
			known++
		}
	}
	if unknown == 0 {
		return nil
	}
	_, err := os.Stat(statedir.Dir(o.StateDir).Store())
	if toForget := o.Fresh && err == nil; known > 0 || toForget || o.Replay != nil {
		return fmt.Errorf("nothing was started: %s", strings.Join(t.Warnings, "\n"))
	}
	for _, warning := range t.Warnings {
		o.Log.Warn(warning)
	}
	return ErrNoInput
}
