package classic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/capability"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// exitGrace is short because a Node script with a timer never exits by itself.
const exitGrace = 2 * time.Second

// A child is a task's subprocess, through all its restarts.
type child struct {
	*Definition
	task     capability.TrackingTask
	settings *component.Settings
	notices  notices
	tally    tally

	conn    *wire.Conn // Nil between a death and the restart.
	out     []byte     // Messages that are yet to be sent.
	heardAt time.Time  // Or when it was asked something while it owed nothing.
	// ready says that the present process has got through its own start-up, which comes after the handshake.
	ready, everReady bool
	lastError        string // What it reported, if no step has ended since.
	afterError       bool   // That was its last message.

	stopwatch *process.Stopwatch // The present process's.
	arrival   process.Arrival    // Of the messages in hand.

	schedule     process.Schedule
	failedStarts int
	wantsTaskIDs bool // It may wait for the host after an emit.
	badEmits     int  // In a row.
}

func newChild(d *Definition, task component.Task) child {
	return child{
		Definition: d, task: task.(capability.TrackingTask), settings: &d.plan.Settings,
		notices: newNotices(task.Log()), schedule: process.Schedule{Task: task},
		tally: tally{account: process.AccountOf(task), now: task.Now},
	}
}

// open starts the first process, or arranges to try again.
func (c *child) open(ctx context.Context) (err error) {
	c.conn, err = c.greet(ctx, c.serializer, c.settings.ProcessTimeout)
	var d *process.Death
	switch {
	case err == nil:
		c.conn.Process.Stderr.RelayTo(c.task.Log())
		c.stopwatch = c.conn.Process.ChargeTo(c.task)
		c.schedule.Started()
		c.heardAt, c.ready, c.lastError, c.afterError = c.task.Now(), false, "", false
		c.task.Wake()
		return nil
	case !errors.As(err, &d):
		return err
	case c.everReady || d.Signalled:
		return c.failStart(d)
	}
	const probeTimeout = 5 * time.Second
	other := c.serializer.Other()
	if probe, err := c.greet(ctx, other, min(c.settings.ProcessTimeout, probeTimeout)); err == nil {
		probe.Close(0)
		return fmt.Errorf("it speaks %s, but was spoken to in %s. Give it \"serializer\": %q\ncommand: %s", other, c.serializer, other, c.command)
	}
	return fmt.Errorf("it cannot start: the process did not answer the multilang handshake. It %w", d)
}

// greet returns a process that has answered the handshake.
func (c *child) greet(ctx context.Context, s wire.Serializer, timeout time.Duration) (*wire.Conn, error) {
	folder, err := c.task.Folder()
	pidDir := filepath.Join(folder, "pids", strconv.Itoa(c.task.Index()))
	if err == nil {
		err = errors.Join(os.RemoveAll(pidDir), os.MkdirAll(pidDir, 0o700))
	}
	if err != nil {
		return nil, err
	}
	conn, err := wire.Start(c.command, s, c.task.Wake)
	if err != nil {
		return nil, err
	}
	conn.Send(c.Handshake(s, c.task.Index(), pidDir))
	limited, cancel := context.WithTimeoutCause(ctx, timeout, process.Hangf("gave no answer for %s", timeout))
	defer cancel()
	var printed []byte
	for {
		switch m, err := conn.Await(limited); {
		case err != nil:
			d, stray := conn.Bury(err)
			if printed = append(printed, stray...); len(printed) > 0 {
				d.How += fmt.Sprintf(`. It printed %.200q; a program that only reads and writes lines is a "script"`, printed)
			}
			return nil, cmp.Or(context.Cause(ctx), error(d))
		case m.Command == wire.Pid:
			c.notices.stray(printed)
			return conn, nil
		case m.Command == wire.Stray:
			printed = m.Body
		default:
			c.note(&m)
		}
	}
}

// revive starts a process if there is none and it is time.
func (c *child) revive(ctx context.Context) (err error) {
	if c.conn == nil && c.schedule.Due() {
		c.task.Restarted()
		err = c.open(ctx)
	}
	return err
}

// failStart follows the death of a process that was never ready.
func (c *child) failStart(d *process.Death) error {
	// Only a run that nobody is waiting for can wait for the code to be mended. A rebalance must not end one that was working.
	awaited := !c.everReady && !c.plan.Start.Running || c.task.Once() || c.task.Stopping()
	if c.failedStarts++; c.failedStarts >= process.StartAttempts && awaited {
		return fmt.Errorf("it cannot start: the process %w", d)
	}
	c.schedule.RestartAfter(d)
	return nil
}

func (c *child) becomeReady() { c.ready, c.everReady, c.failedStarts = true, true, 0 }

// receive gives handle the messages that are waiting. If the process cannot go on, it is ended and its death returned.
func (c *child) receive(owes bool, handle func(*wire.Message) error) (*process.Death, error) {
	messages, err := c.conn.Poll()
	if len(messages) > 0 {
		c.arrival = messages[len(messages)-1].Arrival
	}
	for i := 0; i < len(messages) && err == nil; i++ {
		m := &messages[i]
		if err = handle(m); err != nil && !errors.As(err, new(process.Violation)) {
			return nil, err
		}
		c.afterError = m.Command == wire.Error
	}
	timeout := c.settings.ProcessTimeout
	if now := c.task.Now(); len(messages) > 0 {
		c.heardAt = now
	} else if err == nil && owes && now.Sub(c.heardAt) >= timeout {
		if err = process.Hangf("gave no answer for %s", timeout); !c.everReady {
			c.failedStarts = process.StartAttempts // Waiting that long twice more would tell nothing new.
		}
	}
	if err == nil {
		return nil, nil
	}
	return c.bury(err), nil
}

// bury ends a process that cannot go on.
func (c *child) bury(cause error) *process.Death {
	d, stray := c.conn.Bury(cause)
	c.conn, c.out = nil, nil
	if c.notices.stray(stray); c.lastError != "" {
		d.How += " after reporting " + gist(c.lastError)
	}
	return d
}

// send passes on the messages in out.
func (c *child) send() {
	if len(c.out) > 0 {
		c.conn.Send(c.out)
	}
	if c.out = c.out[:0]; cap(c.out) > 4<<20 {
		c.out = nil
	}
}

// Close implements io.Closer.
func (c *child) Close() error {
	if c.conn != nil {
		c.conn.Close(exitGrace)
	}
	return nil
}
