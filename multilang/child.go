package multilang

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/process"
)

// framesInFlight keeps a child from waiting while the host reads its reply and sends more.
const framesInFlight = 3

// A launcher knows how to start the children of one component.
type launcher struct {
	plan    *component.Plan
	command process.Command
	codecs  []codec
	watcher *Watcher // Nil unless saving its files reloads it.
}

// A child is one subprocess that has loaded its function. A goroutine serves each
// of its pipes, so the task that owns it never blocks on it.
type child struct {
	process     *process.Process
	codec       codec
	description description
	sources     sources
	stopwatch   *process.Stopwatch // Nil until it has a task.

	outgoing chan *frame
	incoming chan message // Closed, after readErr is set, when no more can be read.
	readErr  error
	notify   atomic.Pointer[func()] // Called when incoming has news.
	dropped  chan struct{}

	startsSlowly atomic.Bool
	reporter
}

// start returns the child for a task once it has described its function. The error is a *process.Death or ctx's.
func (l *launcher) start(ctx context.Context, index int) (*child, error) {
	p, err := process.Start(l.command)
	if err != nil {
		return nil, &process.Death{How: "could not be run: " + err.Error(), Command: l.command}
	}
	return l.greet(ctx, p, index)
}

// greet is start for a process that is running.
func (l *launcher) greet(ctx context.Context, p *process.Process, index int) (*child, error) {
	c := &child{
		process: p, dropped: make(chan struct{}),
		outgoing: make(chan *frame, mostHeldJobs+2*framesInFlight), incoming: make(chan message, framesInFlight-1),
	}
	log := l.log()
	c.log.Store(log)
	go c.write(handshake(l.plan, l.plan.TaskIDs[l.plan.Name][index], l.codecs, l.watcher != nil))
	go c.read(l.codecs)

	m, err := c.await(ctx, log, "importing "+l.command.Args[len(l.command.Args)-1], &l.plan.Settings)
	if err != nil {
		return nil, err
	} else if err := cmp.Or(m.decode(&c.description), m.decode(&c.sources)); err != nil || m.command != "describe" {
		return nil, c.bury(process.Violationf("it did not describe its function: %w", err))
	}
	return c, nil
}

// log returns a logger for a child that has no task yet.
func (l *launcher) log() *slog.Logger {
	role := "bolt"
	if l.plan.IsSpout {
		role = "spout"
	}
	return cmp.Or(l.plan.Start.Log, slog.Default()).With("component", fmt.Sprintf("%s %q", role, l.plan.Name))
}

// serve sends the child's news, logs and metrics to task.
func (c *child) serve(task component.Task) {
	wake := task.Wake
	c.notify.Store(&wake)
	c.log.Store(task.Log())
	c.stopwatch = c.process.ChargeTo(task)
	if meter, ok := task.(component.Meter); ok {
		c.meter.Store(&meter)
	}
	c.process.Stderr.RelayTo(task.Log())
}

func (c *child) write(handshake []byte) {
	// A write fails only when the child is gone, which the reader reports.
	_, _ = c.process.Stdin.Write(handshake)
	for f := range c.outgoing {
		binary.BigEndian.PutUint32(f.data, uint32(len(f.data)-frameHeader))
		_, _ = c.process.Stdin.Write(f.data)
		f.release()
	}
	_ = c.process.Stdin.Close()
}

func (c *child) read(offered []codec) {
	defer c.process.Stdout.Close()
	defer c.tell()
	defer close(c.incoming)
	from := bufio.NewReader(c.process.Stdout)
	chosen, err := readAnswer(from, offered)
	c.codec, c.readErr = chosen.Codec, err
	c.startsSlowly.Store(chosen.StartsSlowly)
	var arrivals process.Arrivals
	for c.readErr == nil {
		var m message
		if m, c.readErr = c.codec.read(from); c.readErr == nil && m.isReport() {
			c.readErr = c.report(m)
		} else if c.readErr == nil {
			m.arrival = arrivals.Next(len(c.incoming) == cap(c.incoming))
			select {
			case c.incoming <- m:
				c.tell()
			case <-c.dropped:
			}
		}
	}
}

func (c *child) tell() {
	if notify := c.notify.Load(); notify != nil {
		(*notify)()
	}
}

// poll returns the next message, if there is one. An error means that there will be no more.
func (c *child) poll() (m message, ok bool, err error) {
	select {
	case m, ok = <-c.incoming:
		if !ok {
			return m, false, c.readErr
		}
		c.tell() // Signals merge, so another message may be waiting unannounced.
	default:
	}
	return m, ok, nil
}

// end hangs up, which asks the child to exit, and kills it after grace.
func (c *child) end(grace time.Duration) {
	close(c.outgoing)
	close(c.dropped)
	c.process.End(grace)
	for range c.incoming { //nolint:revive // Its last logs and metrics come before the end.
	}
}

// bury ends a child that cannot go on because of cause, and says what became of it.
func (c *child) bury(cause error) *process.Death {
	close(c.outgoing)
	close(c.dropped)
	return c.process.Bury(cause)
}
