// Package testrun runs one topology for Python's topohost.testing, a step at a time.
//
// It is the real engine with the real components, but for this: the spouts that the test feeds are
// replaced, the store is in memory, tables are local, files are written in a scratch folder and never
// moved, and the topology's time is moved by hand. Each request has one reply, which is sent when the
// topology has settled, so neither side writes while the other does. When the requests end, everything
// stops and the scratch folder is removed.
package testrun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/loader"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
)

// scratchPrefix starts the name of a scratch folder. No other folder is removed.
const scratchPrefix = "topohost-test-"

// Options are what the program adds to a test's requests.
type Options struct {
	Catalog component.Catalog
	Log     *slog.Logger
	Idle    time.Duration
}

// A session is one run.
type session struct {
	Options
	opening
	requests <-chan request
	replies  io.Writer

	work     string // The run's own folder, in Scratch.
	topology *topology.Topology
	store    *store.Store
	engine   *engine.Engine
	spouts   map[string]*givenSpout
	folders  map[string]string // That each write bolt has in place of its own.
	recorder recorder
	watchdog watchdog

	nextLetter uint64 // The first that the test has not been sent.
}

// Serve answers requests until they end.
func Serve(ctx context.Context, requests io.Reader, replies io.Writer, o Options) error {
	s := &session{Options: o, replies: replies, spouts: map[string]*givenSpout{}, folders: map[string]string{}}
	ctx, s.requests = listen(ctx, requests)
	first, err := s.receive(ctx)
	if err != nil {
		return err
	} else if first.Version != protocolVersion {
		return reply{Error: "this topohost program and Python's topohost package are of different releases; install both from one"}.writeTo(replies)
	}
	s.opening = first.opening
	if s.work, err = os.MkdirTemp(s.Scratch, "run"); err != nil {
		return err
	}
	defer s.tidy()
	last, err := s.run(ctx, first.body)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		last.Error = strings.ReplaceAll(err.Error(), givenKind+", ", "") // No topology could name that built-in.
		last.Mistake = errors.As(err, new(*topology.Error))
	}
	if err := last.writeTo(replies); err != nil {
		return err
	}
	<-ctx.Done() // The test may want the files.
	return nil
}

// tidy is for a test that was killed. One that is alive removes the folder itself.
func (s *session) tidy() {
	if strings.HasPrefix(filepath.Base(s.Scratch), scratchPrefix) {
		_ = os.RemoveAll(s.Scratch) // There is nobody left to tell.
	}
}

func (s *session) receive(ctx context.Context) (request, error) {
	select {
	case r := <-s.requests:
		return r, nil
	case <-ctx.Done():
		return request{}, context.Cause(ctx)
	}
}

// run returns the last reply, which has all that the run has left.
func (s *session) run(ctx context.Context, tables []byte) (last reply, err error) {
	dir := statedir.Dir(s.work)
	open := func() (*topology.Source, error) { return s.openSource(ctx) }
	if s.topology, err = loader.Load(ctx, open, loader.Options{Catalog: s.catalog(), ToRun: true, Once: true, StateDir: s.work, Log: s.Log}); err != nil {
		return last, err
	}
	defer s.topology.Close()
	if err := s.adapt(); err != nil {
		return last, err
	}
	for _, warning := range s.topology.Warnings {
		s.Log.Warn(warning)
	}
	if s.store, err = store.Open(dir.Store(), store.Options{Log: s.Log, FS: vfs.NewMem()}); err != nil {
		return last, err
	}
	defer func() { err = errors.Join(err, s.store.Close()) }()
	if err := s.fillTables(tables); err != nil {
		return last, err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.recorder.codec, s.recorder.fail = s.Codec, cancel
	s.watchdog = watchdog{timeout: time.Duration(s.TimeoutSeconds * float64(time.Second)), fail: cancel, status: s.status}
	defer s.watchdog.rest()
	hand := &engine.Hand{Start: time.UnixMilli(s.Now), Fed: map[string]bool{}, Tap: s.recorder.tap, Script: s.script}
	for name := range s.spouts {
		hand.Fed[name] = true
	}
	options := engine.Options{Once: true, Idle: s.Idle, Files: dir.Files(), Log: s.Log, Hand: hand}
	if err := engine.Attach(s.topology, options); err != nil {
		return last, err
	}
	if s.engine, err = engine.New(s.topology, s.store, options); err != nil {
		return last, err
	}
	if err = s.engine.Run(ctx); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx) // Not that of whichever task noticed first.
	}
	last, newsErr := s.news()
	stored, storedErr := s.everythingStored()
	last.Parts = append(last.Parts, stored...)
	return last, errors.Join(err, newsErr, storedErr)
}

func (s *session) status() engine.Status { return s.engine.Status() }

// script answers the opening and each later request, up to the one that finishes the run.
func (s *session) script(ctx context.Context, stepper *engine.Stepper) error {
	stepper.Check, stepper.Stepped = s.checkLetters, s.watchdog.reset
	for answer := (reply{Components: s.describe()}); ; {
		s.watchdog.rest()
		if err := answer.writeTo(s.replies); err != nil {
			return err
		}
		r, err := s.receive(ctx)
		if err != nil {
			return err
		}
		if s.watchdog.reset(); r.Command == "finish" {
			return stepper.Drain(ctx)
		}
		if answer, err = s.answer(ctx, stepper, r); err != nil {
			return err
		}
	}
}

func (s *session) answer(ctx context.Context, stepper *engine.Stepper, r request) (_ reply, err error) {
	switch r.Command {
	case "state":
		p, err := s.state(r.Name)
		return reply{Parts: []part{p}}, err
	case "tables":
		parts, err := s.tables()
		return reply{Parts: parts}, err
	case "advance":
		err = stepper.Advance(ctx, time.UnixMilli(r.To))
	case "send":
		if err = s.feed(r); err != nil {
			break
		}
		stepper.Feed(r.Name)
		fallthrough
	case "settle":
		if r.Hold {
			err = stepper.Drain(ctx)
		} else {
			err = stepper.Settle(ctx)
		}
	default:
		err = fmt.Errorf("there is no request %q", r.Command)
	}
	if err != nil {
		return reply{}, err
	}
	return s.news()
}

// checkLetters spares a test the wait for a function to fail on all of a large input.
func (s *session) checkLetters() error {
	const plenty = 1000
	if n := s.status().DeadLetters; n >= plenty && !s.ExpectDeadLetters {
		return fmt.Errorf("the run was stopped after %d dead letters", n)
	}
	return nil
}

// news returns the tuples and the dead letters since the last call.
func (s *session) news() (reply, error) {
	letters, err := s.letters()
	return reply{Parts: append(s.recorder.take(), letters)}, err
}

func (s *session) describe() (all []description) {
	for _, n := range s.topology.Nodes {
		d := description{
			Name: n.Name, Streams: map[string][]string{}, Inputs: [][2]string{}, Folder: s.folders[n.Name], IsFunction: n.StateLayout.Kind == component.FunctionLayout,
		}
		for _, stream := range n.Outputs {
			d.Streams[stream.Name] = append([]string{}, stream.Fields...)
		}
		for _, input := range n.Inputs {
			d.Inputs = append(d.Inputs, [2]string{input.From, input.Name})
		}
		all = append(all, d)
	}
	return all
}
