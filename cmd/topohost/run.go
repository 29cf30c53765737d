package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host"
)

type runFlags struct {
	host.RunOptions
	duration   time.Duration
	cpuProfile string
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
	flags.Func("for", "stop cleanly after this `DURATION`, such as 10s", durationInto(&f.duration))
	flags.Func("idle", "under --once, a multilang spout is finished after this `DURATION` with no emit (default 5s)", durationInto(&f.Idle))
	flags.StringVar(&f.cpuProfile, "cpu-profile", "", "write a Go CPU profile of the host to this `FILE`")
	command.RunE = func(command *cobra.Command, _ []string) error { return f.run(command.Context(), file) }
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

func (f *runFlags) run(ctx context.Context, file *host.File) error {
	began := time.Now()
	console := newConsole()
	f.Log = slog.New(console.handler())
	defer runtime.KeepAlive(tuneCollector())
	if f.cpuProfile != "" {
		stop, err := profile(f.cpuProfile)
		if err != nil {
			return err
		}
		defer stop()
	}

	interrupted := onInterrupt(ctx, console, f.Log)
	if f.duration > 0 {
		f.Deadline = began.Add(f.duration)
	}
	run, err := file.Open(interrupted, f.RunOptions)
	if err != nil && interrupted.Err() != nil || errors.Is(err, host.ErrNoInput) {
		return nil
	} else if err != nil {
		return err
	}
	logWarnings(f.Log, run.Summary)
	if f.Replay == nil {
		f.Log.Info(fmt.Sprintf("running %s: %s", run.Name, strings.Join(run.Guarantees, "; ")))
	}
	var stopped atomic.Bool
	stop := func() {
		stopped.Store(true)
		run.Stop()
	}
	context.AfterFunc(interrupted, stop)
	if f.duration > 0 {
		time.AfterFunc(f.duration, stop)
	}

	stopProgress := showProgress(console, run, f.Once)
	err = run.Process(ctx)
	stopProgress()
	if err != nil {
		return err
	}
	status := run.Status()
	if status.Replay != nil {
		console.print(replaySummary(status, stopped.Load()))
	} else {
		console.print(summary(status, time.Since(began)))
	}
	if f.Once && stopped.Load() {
		console.print("stopped early, so there may be input left; the next run without --fresh takes it\n")
	}
	if status.DeadLetters > 0 {
		console.print(fmt.Sprintf("%s; see them with: topohost dead%s\n", plural(status.DeadLetters, "dead letter"), run.StateFlags))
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

// tuneCollector collects more often than Go's default. That is cheap, because
// batches and state hold few pointers, and it cuts peak memory by a quarter. The
// ballast is never touched, so it takes no memory, but it spaces out collections while the heap is small.
func tuneCollector() (ballast []byte) {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(50)
	return make([]byte, 32<<20)
}
