package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/topohost/topohost/cmd/internal/roster"
	"github.com/topohost/topohost/host"
)

// A session is one command's run of a topology or, with --watch, its series of runs.
type session struct {
	*runFlags
	console *console
	began   time.Time
	// stopping ends at Ctrl-C or a kill, or when the time of --for is up.
	stopping    context.Context //nolint:containedctx // It lasts as long as the command.
	stopAfter   func()          // Starts the time of --for.
	unlist      func()          // Takes the open run out of "list".
	deadLetters int64           // Of earlier runs.
}

func (f *runFlags) run(ctx context.Context, file *host.File) error {
	s := &session{runFlags: f, console: standardError, began: time.Now()}
	server, err := f.serving.serve(slog.New(s.console.handler()))
	if err != nil {
		return err
	}
	defer server.Close()
	f.Server, f.Log = server, server.Log()
	slog.SetDefault(f.Log) // For what is said while --watch checks an edit.
	host.TuneCollector()
	if f.cpuProfile != "" {
		stop, err := profile(f.cpuProfile)
		if err != nil {
			return err
		}
		defer stop()
	}
	stopping, stop := context.WithCancel(onInterrupt(ctx, s.console, f.Log))
	defer stop()
	f.Killed = stop
	if s.stopping, s.stopAfter = stopping, func() {}; f.duration > 0 {
		f.Deadline, s.stopAfter = s.began.Add(f.duration), sync.OnceFunc(func() { time.AfterFunc(f.duration, stop) })
	}
	if f.watching {
		return s.watch(ctx, *file)
	}
	run, err := s.open(file)
	if run == nil {
		return err
	}
	return s.report(run, s.process(ctx, run))
}

// open returns no run and no error if there turns out to be nothing to do.
func (s *session) open(file *host.File) (*host.Run, error) {
	run, unlist, err := openListed(s.stopping, file, s.RunOptions)
	if err != nil && s.stopping.Err() != nil || errors.Is(err, host.ErrNoInput) {
		return nil, nil //nolint:nilerr // Being stopped while starting is no failure.
	} else if err != nil {
		return nil, err
	}
	s.unlist = unlist
	logWarnings(s.Log, run.Summary)
	if s.Replay == nil {
		s.Log.Info(fmt.Sprintf("running %s: %s", run.Name, strings.Join(run.Guarantees, "; ")))
	}
	return run, nil
}

func (s *session) process(ctx context.Context, run *host.Run) error {
	defer s.unlist()
	s.stopAfter()
	defer context.AfterFunc(s.stopping, run.Stop)()
	defer showProgress(s.console, run, s.Once)()
	return run.Process(ctx)
}

// report sums up a run that ended with err.
func (s *session) report(run *host.Run, err error) error {
	if err != nil {
		return err
	}
	status, stopped := run.Status(), s.stopping.Err() != nil
	if status.Replay != nil {
		s.console.print(replaySummary(status, stopped))
	} else {
		s.console.print(summary(status, time.Since(s.began)))
	}
	if s.Once && stopped {
		s.console.print("stopped early, so there may be input left; the next run without --fresh takes it\n")
	}
	if letters := s.deadLetters + status.DeadLetters; letters > 0 {
		s.console.print(fmt.Sprintf("%s; see them with: topohost dead%s\n", plural(letters, "dead letter"), run.StateFlags))
		return errDeadLetters
	}
	return nil
}

// onInterrupt returns a context that the first Ctrl-C ends. The second ends the process, which is as safe as any crash.
func onInterrupt(ctx context.Context, console *console, log *slog.Logger) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		log.Info("stopping when the tuples under way are done; Ctrl-C again stops at once")
		<-signals
		console.setFooter(nil)
		log.Info("stopped at once; the next run resumes from the last checkpoint")
		os.Exit(exitFailed)
	}()
	return ctx
}

func profile(path string) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close() // The profile is only an aid.
	}, pprof.StartCPUProfile(file)
}

// openListed is file.Open for a run that "list" shows, from now until unlist is called.
func openListed(ctx context.Context, file *host.File, o host.RunOptions) (run *host.Run, unlist func(), err error) {
	entry := roster.Entry{PID: os.Getpid(), Started: time.Now(), UI: o.Server.UIURL}
	join := func(name, stateDir string, loading bool) (leave func(), err error) {
		entry.Name, entry.Loading = name, loading
		// These fail only if there is no working folder, and then nothing loads.
		entry.File, _ = filepath.Abs(file.Path)
		entry.StateDir, _ = filepath.Abs(stateDir)
		if leave, err = roster.Join(entry); err != nil {
			leave = func() {}
		}
		return leave, err
	}
	unlist = func() {}
	// Loading can take minutes. A pipe can be read only once, though.
	if info, err := os.Stat(file.Path); err == nil && (info.Mode().IsRegular() || info.IsDir()) {
		if usual, err := file.StateDir(); err == nil {
			unlist, _ = join(filepath.Base(usual), cmp.Or(o.StateDir, usual), true) // The next one reports it.
		}
	}
	run, err = file.Open(ctx, o)
	if unlist(); err != nil {
		return nil, nil, err
	}
	if unlist, err = join(run.Name, run.StateDir, false); err != nil {
		o.Log.Info("topohost list will not show this run: " + err.Error())
	}
	return run, unlist, nil
}
