package proxy

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	gorunner "github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// A child is one connected process. A goroutine serves each direction of its stream, so its task never blocks on it.
type child struct {
	*runner
	client    *goplugin.Client
	timeout   time.Duration
	planned   bool
	stopwatch *process.Stopwatch // Nil until it has a task.

	outgoing chan *wire.Request
	news     chan struct{} // Asks for a request that carries only the two below.
	stopping atomic.Bool   // The run is.
	due      atomic.Int64  // See wire.Request.Committed.
	incoming chan message  // Closed, after readErr is set, when no more can be read.
	readErr  error
	dropped  chan struct{}

	task  atomic.Pointer[component.Task]
	woken atomic.Bool // The component has called Task.Wake.
}

type message struct {
	*wire.Message
	arrival process.Arrival
}

// start returns a child that is connected. The error is a *process.Death or ctx's.
func start(ctx context.Context, command process.Command, timeout time.Duration) (*child, error) {
	abort, cancel := context.WithTimeoutCause(ctx, timeout, process.Hangf("did not answer as a plugin within %s", timeout))
	defer cancel()
	c := &child{
		runner: &runner{command: command, abort: abort}, timeout: timeout,
		outgoing: make(chan *wire.Request, 2*wire.CallsInFlight), news: make(chan struct{}, 1),
		incoming: make(chan message, wire.CallsInFlight), dropped: make(chan struct{}),
	}
	stream, err := c.connect()
	c.removeSocket()
	if c.process == nil {
		return nil, &process.Death{How: "could not be run: " + err.Error(), Command: command}
	}
	if !c.started() {
		err = context.Cause(abort)
	}
	if err != nil {
		d := c.failedStart(err)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, d
	}
	go c.write(stream)
	go c.read(stream)
	return c, nil
}

func (c *child) connect() (grpc.ClientStream, error) {
	c.client = goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig: wire.Handshake, Plugins: wire.Plugins(nil), GRPCDialOptions: wire.DialOptions(),
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC}, Logger: hclog.NewNullLogger(),
		SkipHostEnv: true, UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: socketParent()},
		RunnerFunc: func(_ hclog.Logger, cmd *exec.Cmd, socketDir string) (gorunner.Runner, error) {
			c.command.Env, c.socketDir = slices.Concat(c.command.Env, cmd.Env), socketDir
			return c.runner, nil
		},
	})
	connected, err := c.client.Client()
	if err != nil {
		return nil, err
	}
	return wire.Open(connected)
}

func (c *child) failedStart(cause error) *process.Death {
	d := c.bury(cause)
	c.explain(d)
	switch ours := strconv.Itoa(int(wire.Handshake.ProtocolVersion)); {
	case errors.As(cause, new(process.Hang)):
	case c.handshake == "":
		d.How = "did not answer as a plugin, and " + d.How
	case c.version != ours:
		d.How = fmt.Sprintf("speaks version %s of the plugin protocol, and this host version %s", c.version, ours)
	default:
		d.How = fmt.Sprintf("could not be reached (%v), and %s", cause, d.How)
	}
	return d
}

func (c *child) write(stream grpc.ClientStream) {
	for {
		var request *wire.Request
		select {
		case request = <-c.outgoing:
		case <-c.news:
			request = new(wire.Request)
		case <-c.dropped:
			return
		}
		request.Stopping, request.Committed = c.stopping.Load(), c.due.Load()
		_ = stream.SendMsg(request) // It fails only when the stream has ended, which the reader reports.
	}
}

// sendNews may be called from any goroutine.
func (c *child) sendNews() {
	select {
	case c.news <- struct{}{}:
	default:
	}
}

func (c *child) read(stream grpc.ClientStream) {
	defer c.wakeTask()
	defer close(c.incoming)
	var arrivals process.Arrivals
	for {
		m := new(wire.Message)
		switch c.readErr = stream.RecvMsg(m); {
		case status.Code(c.readErr) == codes.Unimplemented:
			c.readErr = process.Violationf("it is a plugin for some other program")
			return
		case c.readErr != nil:
			return
		case m.Log != nil:
			c.log(m.Log)
		case m.Wake:
			c.woken.Store(true)
			c.wakeTask()
		default:
			select {
			case c.incoming <- message{m, arrivals.Next(len(c.incoming) == cap(c.incoming))}:
				c.wakeTask()
			case <-c.dropped:
			}
		}
	}
}

func (c *child) log(record *wire.Record) {
	if task := c.task.Load(); task != nil {
		(*task).Log().With(record.With...).Log(context.Background(), record.Level, record.Message, record.Attrs...)
	}
}

func (c *child) wakeTask() {
	if task := c.task.Load(); task != nil {
		(*task).Wake()
	}
}

// serve gives the child to a task.
func (c *child) serve(task component.Task) {
	c.task.Store(&task)
	c.stopwatch = c.process.ChargeTo(task)
	for _, line := range c.printed {
		task.Log().Info(line)
	}
	c.process.Stderr.RelayTo(task.Log())
}

// call makes the only call in flight, and waits for its result. After an error the child must be buried.
func (c *child) call(ctx context.Context, request *wire.Request, answer func(*wire.Question) *wire.Answer) (*wire.Result, error) {
	for c.outgoing <- request; ; {
		select {
		case m, ok := <-c.incoming:
			switch {
			case !ok:
				return nil, c.readErr
			case m.Result != nil:
				return m.Result, nil
			case m.Question != nil && answer != nil:
				c.outgoing <- &wire.Request{Answer: answer(m.Question)}
			}
		case <-time.After(c.timeout):
			return nil, c.silence()
		case <-ctx.Done():
			c.process.End(0)
			return nil, context.Cause(ctx)
		}
	}
}

func (c *child) silence() error { return process.Hangf("gave no answer for %s", c.timeout) }

// close lets an idle child close its component and exit, and returns the component's error. Dying now loses nothing.
func (c *child) close(answer func(*wire.Question) *wire.Answer) (*process.Death, error) {
	result, err := c.call(context.Background(), &wire.Request{Call: wire.CallClose}, answer)
	if err != nil {
		return c.bury(err), nil
	}
	close(c.dropped)
	// go-plugin asks politely, but would wait for ever for the answer of a frozen process.
	defer time.AfterFunc(process.ExitGrace, func() { c.process.End(0) }).Stop()
	c.client.Kill()
	c.process.End(0)
	return nil, result.Err.Err()
}

// kill ends the child at once.
func (c *child) kill() {
	c.process.End(0)
	_ = c.bury(nil) // How it ended is known.
}

// bury ends a child that cannot go on because of cause, and says what became of it.
func (c *child) bury(cause error) *process.Death {
	close(c.dropped)
	d := c.process.Bury(cause)
	c.client.Kill()
	return d
}
