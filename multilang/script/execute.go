package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

// A failure is a run of the program whose output does not count.
type failure struct {
	process.Death
	hung bool
}

// An execution is one run of the program, from all its input to all its output.
type execution struct {
	task    component.Task               // Is charged for it.
	feed    func(input io.Writer) error  // Nil gives it only the header.
	take    func(output io.Reader) error // Its error completes "the program …".
	timeout time.Duration                // 0 means none.
	log     *slog.Logger                 // Gets the standard error, if set.
	// discreet holds the standard error back unless the run succeeds.
	discreet bool
}

var errFlood = fmt.Errorf("printed more than the limit of %d MiB", maxOutputBytes>>20)

// execute returns nil if the program succeeded. It ends the program if ctx ends first.
func (d *definition) execute(ctx context.Context, e execution) *failure {
	p, f := d.start()
	if f != nil {
		return f
	}
	defer p.Stdout.Close()
	p.ChargeTo(e.task)
	defer func(began time.Time) { process.AccountOf(e.task).Worked(time.Since(began)) }(time.Now())
	if e.log != nil && !e.discreet {
		p.Stderr.RelayTo(e.log)
	}
	if e.timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, e.timeout)
		defer cancel()
	}
	spare := context.AfterFunc(ctx, p.Terminate)
	fed := make(chan error, 1)
	go func() {
		_, err := p.Stdin.Write(d.encoder.header)
		if err == nil && e.feed != nil {
			err = e.feed(p.Stdin)
		}
		_ = p.Stdin.Close() // It is closed already if the program has ended.
		fed <- err
	}()
	takeErr := e.take(p.Stdout)
	flooded := errors.Is(takeErr, errFlood) || errors.Is(takeErr, errTooLong)
	if flooded {
		p.End(0)
	} else if takeErr != nil { // Its exit status may explain its output.
		_, _ = io.Copy(io.Discard, p.Stdout)
	}
	<-p.Exited
	inTime, feedErr := spare(), <-fed
	p.End(0)

	switch {
	case !inTime:
		return d.hang(p, fmt.Sprintf("did not finish in %s", e.timeout))
	case !flooded && !d.succeeded(p):
		return d.exit(p)
	case takeErr != nil:
		return d.failure(p, takeErr.Error())
	case feedErr != nil && !errors.Is(feedErr, syscall.EPIPE) && !errors.Is(feedErr, os.ErrClosed): // It may stop reading, as head does.
		return d.failure(p, "could not be given its input: "+feedErr.Error())
	}
	if e.discreet {
		p.Stderr.RelayTo(e.log)
	}
	return nil
}

func (d *definition) start() (*process.Process, *failure) {
	p, err := process.Start(d.command)
	if err != nil {
		return nil, &failure{Death: process.Death{How: "could not be started: " + err.Error(), Command: d.command}}
	}
	return p, nil
}

func (d *definition) succeeded(p *process.Process) bool {
	return slices.Contains(d.exitCodes, p.ExitCode())
}

func (d *definition) failure(p *process.Process, how string) *failure {
	return &failure{Death: process.Death{How: how, Command: d.command, Stderr: p.Stderr.Last()}}
}

func (d *definition) hang(p *process.Process, how string) *failure {
	f := d.failure(p, how+" (topology.subprocess.timeout.secs)")
	f.hung = true
	return f
}

// exit describes a program that has ended by itself.
func (d *definition) exit(p *process.Process) *failure {
	f := d.failure(p, p.Status())
	if p.ExitCode() == 1 && !d.succeeded(p) && (f.Stderr == "" || mentions(d.command, "grep")) {
		f.How += ` (grep does that when nothing matches; to count it as success, add "exit_codes": [0, 1] to "with")`
	}
	return f
}

// readAll decodes a bolt's output, and hands over its tuples a piece at a time. It stops at the first bad record.
func (l *layout) readAll(output io.Reader, each func(tuple.Batch) error) error {
	s, d, out := newSplitter(output, l.format), l.newDecoder(), tuple.NewBuilder(len(l.fields))
	for s.scan() {
		for len(s.block.text) > 0 {
			if record, err := d.decode(&s.block, out, tuple.Origin{}); err != nil {
				return unreadable(record, err)
			}
			if out.EncodedSize() >= readBytes {
				if err := each(out.Take()); err != nil {
					return err
				}
			}
		}
	}
	if err := s.err(); err != nil {
		return lost(err)
	}
	return each(out.Take())
}

// lost completes "the program …" for an error of the host's own, if there is one.
func lost(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("printed what could not be kept: %w", err)
}

// check is readAll for output that is not wanted yet.
func (l *layout) check(output io.Reader) error {
	return l.readAll(output, func(tuple.Batch) error { return nil })
}

// A job is work on another goroutine.
type job struct {
	cancel  func()
	done    chan struct{}
	failure *failure // Set when it is done.
}

// startJob calls wake when work has returned.
func startJob(ctx context.Context, wake func(), work func(context.Context) *failure) *job {
	ctx, cancel := context.WithCancel(ctx)
	j := &job{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer cancel()
		j.failure = work(ctx)
		close(j.done)
		wake()
	}()
	return j
}

func (j *job) finished() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// abandon ends the job, if there is one.
func (j *job) abandon() {
	if j != nil {
		j.cancel()
		<-j.done
	}
}
