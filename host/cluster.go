package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/lifetime"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/retry"
)

// A sharer runs a topology as one host of a cluster. For each share that it is given, it loads the topology and runs it anew.
type sharer struct {
	outer   *Run // It holds the state folder and the store.
	file    File
	options RunOptions
	member  *cluster.Member
	loaded  *topology.Topology // For the next share, or nil.

	stopping context.Context //nolint:containedctx // It lasts as long as the Run.
	stop     func()

	// troubledSince is when it last had a run that worked, unless it has one now.
	troubledSince, warnedAt time.Time

	mu      sync.Mutex
	running *engine.Engine
	earlier engine.Status
}

func newSharer(outer *Run, file File, o RunOptions) *sharer {
	s := &sharer{outer: outer, file: file, options: o, loaded: outer.topology, earlier: engine.StatusBefore(outer.topology)}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.options.Killed = func() {
		if s.stop(); o.Killed != nil {
			o.Killed()
		}
	}
	outer.onClose(func() {
		if s.stop(); s.loaded != nil {
			s.loaded.Close()
		}
	})
	return s
}

func (s *sharer) memberOptions() (cluster.Options, error) {
	machine, _ := os.Hostname() // The ID alone will do.
	id, err := statedir.Dir(s.options.StateDir).HostID()
	return cluster.Options{Kafka: *s.options.Cluster, Host: machine + "-" + id, Store: s.outer.store, Log: s.options.Log, Once: s.options.Once, Waiting: s.wait}, err
}

// startOver resets the outputs only once the cluster allows it, and leaves no marker by which a later run would.
func (s *sharer) startOver(ctx context.Context, reset func() error) error {
	dir, fresh := statedir.Dir(s.options.StateDir), s.options.Fresh
	if s.options.Fresh = false; fresh {
		options, err := s.memberOptions()
		if err == nil {
			err = cluster.Erase(ctx, s.loaded, options, reset)
		}
		if err != nil {
			return err
		}
	}
	return dir.StartOver(fresh, func() error { return nil })
}

func (s *sharer) join(ctx context.Context) error {
	r := s.outer
	options, err := s.memberOptions()
	if err != nil {
		return err
	}
	if holding, err := r.store.Holding(); err != nil {
		return err
	} else if holding == nil { // The cluster may be about to start from this state.
		if err := engine.CheckShapes(s.loaded, r.store, r.engineOptions(s.options)); err != nil {
			return err
		}
	}
	if s.member, err = cluster.Join(ctx, s.loaded, options); err != nil {
		return err
	}
	s.options.Log.Info(fmt.Sprintf("joining the cluster %s as %s", s.member.Name(), s.member.Host))
	r.onClose(s.member.Leave)
	r.onClose(r.server.answerWith(nil, s.routesBetweenShares()))
	return nil
}

func (s *sharer) process(ctx context.Context) error {
	pauses := retry.Backoff{First: 50 * time.Millisecond, Longest: 5 * time.Second}
	for failures := 0; retry.Sleep(s.stopping, pauses.After(failures)) == nil; {
		ended, err := s.runShare(ctx)
		switch interrupted := errors.As(err, new(*cluster.Interruption)); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case ended && (err == nil || interrupted) || s.stopping.Err() != nil && (err == nil || errors.Is(err, context.Canceled) || errors.Is(err, cluster.ErrRecalled)):
			return nil
		case err == nil || errors.Is(err, cluster.ErrRecalled):
			failures = 0
		case !interrupted:
			return err
		case s.stopping.Err() != nil:
			return fmt.Errorf("%w\nThe next host resumes from the last checkpoint", err)
		default:
			if s.troubledSince.IsZero() {
				failures = 0
			}
			if err := s.wait(err); err != nil {
				return err
			}
			failures++
		}
	}
	return nil
}

// wait says now and then why the host is not processing. It returns an error when --once should give up.
func (s *sharer) wait(cause error) error {
	const warnEvery = 10 * time.Second
	now := time.Now()
	s.troubledSince = cmp.Or(s.troubledSince, now)
	if waited := now.Sub(s.troubledSince); s.options.Once && waited >= s.outer.topology.Settings.GiveUp {
		return fmt.Errorf("gave up after waiting %s: %s\nThe next run resumes from the last checkpoint", waited.Round(100*time.Millisecond), cause.Error())
	} else if now.Sub(s.warnedAt) >= warnEvery {
		s.warnedAt = now
		s.options.Log.Warn("waiting to go on from the last checkpoint: "+secret.Hide(cause.Error()), component.Failure())
	}
	return nil
}

// runShare reports whether all the hosts have ended a run under --once.
func (s *sharer) runShare(ctx context.Context) (ended bool, err error) {
	term, err := s.awaitShare(ctx)
	if err != nil {
		return false, err
	}
	outer := s.outer
	r := &Run{Summary: outer.Summary, StateFlags: outer.StateFlags, store: outer.store, topology: s.loaded, server: outer.server, cluster: s.member.Status}
	s.loaded = nil
	r.onClose(r.topology.Close)
	defer func() { err = errors.Join(err, r.release()) }()
	defer term.Close() // Before the slower closing of the rest, since the other hosts wait for it.

	options := r.engineOptions(s.options)
	options.Term = term
	if err := engine.Attach(r.topology, options); err != nil {
		return false, err
	} else if err := r.start(options, s.options); err != nil {
		return false, err
	}
	s.setRunning(r.engine)
	defer s.setRunning(nil)
	ctx, release := term.Within(ctx)
	defer release(nil)
	defer context.AfterFunc(term.Recalled(), r.Stop)()
	defer context.AfterFunc(s.stopping, r.Stop)()
	err = r.engine.Run(ctx)
	return s.options.Once && r.engine.ClusterEnded(), s.judge(err, term, r.engine.Status().Checkpoints > 0)
}

// judge tells a failure of the host from one of a single run. Components fail to open if their server is down, which
// is right at the start, but a change of hosts during an outage must not end them all.
func (s *sharer) judge(err error, term *cluster.Term, worked bool) error {
	if worked {
		s.troubledSince, s.warnedAt = time.Time{}, time.Time{}
	}
	switch {
	case term.Recalled().Err() != nil:
		return context.Cause(term.Recalled())
	case err != nil && !worked && s.status().Checkpoints > 0:
		return &cluster.Interruption{Cause: err}
	}
	return err
}

// awaitShare loads the topology first, so that subprocesses start while the group settles.
func (s *sharer) awaitShare(ctx context.Context) (_ *cluster.Term, err error) {
	ctx, release := lifetime.Within(ctx, s.stopping)
	defer release(nil)
	if s.loaded == nil {
		if s.loaded, err = s.file.load(ctx, true, s.options); err != nil {
			return nil, err
		}
	}
	return s.member.Begin(ctx, s.loaded)
}

func (s *sharer) setRunning(e *engine.Engine) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e == nil {
		s.earlier = s.running.Status().After(s.earlier)
	}
	s.running = e
}

func (s *sharer) status() engine.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		return s.earlier
	}
	return s.running.Status().After(s.earlier)
}
