package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/pprof"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host"
)

type runFlags struct {
	host.RunOptions
	serving    serveFlags
	duration   time.Duration
	cpuProfile string
	watching   bool
	clusterURL string
}

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [FILE]",
		Short: "Run a topology",
		Long: `Run a topology until it is stopped, taking new input as it arrives.
Ctrl-C finishes what is under way and stops; a second one stops at once.
Either way, the next run resumes where this one left off.`,
	}
	file := takeFileArgument(command)
	var f runFlags
	flags := command.Flags()
	flags.StringVar(&f.StateDir, "state", "", "keep state in this `DIR` (default .topohost/NAME beside the file)")
	flags.BoolVar(&f.Once, "once", false, "process the input that is there, and exit")
	flags.BoolVar(&f.Fresh, "fresh", false, "start over: forget positions, state and tables, and empty the output files")
	flags.BoolVar(&f.watching, "watch", false, "reload a bolt when its file is saved, and the topology when its own is")
	flags.StringVar(&f.clusterURL, "cluster", "", "share the work with the other hosts that run it at this `URL`, such as kafka://HOST:PORT")
	flags.Func("for", "stop cleanly after this `DURATION`, such as 10s", durationInto(&f.duration))
	flags.Func("idle", "under --once, a multilang spout is finished after this `DURATION` with no emit (default 5s)", durationInto(&f.Idle))
	flags.StringVar(&f.cpuProfile, "cpu-profile", "", "write a Go CPU profile of the host to this `FILE`")
	flags.Func("log-format", "write standard error in this `FORMAT`: text (the default), or json with one object a line", standardError.setFormat)
	f.serving.addTo(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if f.watching && f.Once {
			return usageError("--watch keeps a topology running, and --once ends it; give one of them")
		}
		if command.Flags().Changed("cluster") { // An empty URL, as from an unset variable, must not start a host on its own.
			if err := f.readCluster(); err != nil {
				return err
			}
		}
		return f.run(command.Context(), file)
	}
	return command
}

func durationInto(to *time.Duration) func(text string) error {
	return func(text string) (err error) {
		if *to, err = time.ParseDuration(text); err != nil || *to <= 0 {
			return errors.New("write a length of time with its unit, such as 10s or 5m")
		}
		return nil
	}
}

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
