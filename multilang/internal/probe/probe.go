// Package probe plays the host to a program, to find where it departs from Storm's multilang protocol.
//
// It is stricter than a run, which passes over slips that would end a Storm worker.
package probe

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/classic"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// The roles of a program.
const (
	Bolt  = "bolt"
	Spout = "spout"
)

// The made-up topology in which the program has a place.
const (
	sender, checked, receiver = "source", "checked", "sink"
	senderID, receiverID      = 3, 2
)

// Options say what to check. An empty Role or Serializer is found out by trying.
type Options struct {
	Command    process.Command
	Role       string
	Serializer wire.Serializer
	Timeout    time.Duration // For each answer.
	Fields     []string      // Those of Samples, if they have names.
	Samples    tuple.Batch
}

// Plan returns the program's place in the made-up topology.
func (o *Options) Plan() *component.Plan {
	plan := &component.Plan{
		Name: checked, Topology: "check", Acking: true, OutputsUnknown: true, Settings: component.DefaultSettings,
		TaskIDs: map[string][]int{checked: {1}, receiver: {receiverID}, sender: {senderID}},
	}
	if plan.Settings.ProcessTimeout = o.Timeout; o.Role != Spout {
		stream := component.Stream{Name: component.DefaultStream, Fields: append([]string{}, o.Fields...)}
		for len(stream.Fields) < o.Samples.Width() {
			stream.Fields = append(stream.Fields, "field"+strconv.Itoa(len(stream.Fields)+1))
		}
		plan.Inputs = []component.Input{{
			From: sender, Stream: stream, Streams: []component.Stream{stream}, Grouping: component.Grouping{Name: "shuffle"},
		}}
	}
	return plan
}

// Run checks a program, which it may start several times.
func Run(ctx context.Context, o Options) (*Report, error) {
	first, err := try(ctx, o, cmp.Or(o.Role, Bolt), cmp.Or(o.Serializer, wire.JSON))
	if err == nil && !first.greeted {
		var other *trial
		if other, err = try(ctx, o, first.Role, first.serializer.Other()); err == nil && other.greeted {
			if o.Serializer != "" {
				other.Failf("it speaks %s, not %s", other.serializer, o.Serializer)
			}
			first = other
		}
	}
	if err != nil || o.Role != "" || first.likeness >= certain {
		return &first.Report, err
	}
	// A spout may have refused a handshake that gave it inputs.
	asSpout, err := try(ctx, o, Spout, first.serializer)
	if asSpout.likeness > first.likeness {
		return &asSpout.Report, err
	}
	return &first.Report, err
}

// certain is the likeness of a program that has done what only its role does.
const certain = 100

// A trial is one run of the program, in one role.
type trial struct {
	Options
	Report
	ctx        context.Context
	serializer wire.Serializer

	conn     *wire.Conn // Nil once the program has ended.
	greeted  bool
	likeness int // How well its answers fit the role.

	widths    map[string]int // Of each stream's tuples.
	emits     int
	lastError string
	excused   bool // It has failed a tuple, after which some adapters exit.
}

func try(ctx context.Context, o Options, role string, s wire.Serializer) (*trial, error) {
	o.Role = role
	t := &trial{Options: o, ctx: ctx, serializer: s, widths: map[string]int{}}
	t.Subject = "not a multilang component"
	pidDir, err := os.MkdirTemp("", "topohost-check")
	if err != nil {
		return t, err
	}
	defer os.RemoveAll(pidDir)
	if t.conn, err = wire.Start(o.Command, s, func() {}); err != nil {
		return t, err
	}
	if pid := t.greet(pidDir); t.greeted {
		if t.Subject = "a " + role + " that speaks " + string(s); role == Bolt {
			t.checkBolt()
		} else {
			t.checkSpout()
		}
		if _, err := os.Stat(filepath.Join(pidDir, pid.String())); err != nil {
			t.Warnf("it made no file named after its pid in pidDir; Storm needs that to stop it")
		}
	}
	if t.conn != nil && !t.conn.Close(min(t.Timeout, 2*time.Second)) && t.greeted {
		t.Warnf("it does not exit when its input ends, so it has to be killed")
	}
	return t, context.Cause(ctx)
}

func (t *trial) greet(pidDir string) (pid tuple.Value) {
	definition := classic.New(t.Command, string(t.serializer), nil)
	definition.Plan(t.Plan())
	t.conn.Send(definition.Handshake(t.serializer, 0, pidDir))
	t.greeted = t.until(t.Timeout, "at the handshake", func(m *wire.Message) bool {
		if pid = m.Get("pid"); m.Command != wire.Pid {
			t.Failf("it sent %s before it answered the handshake", m.Body)
		}
		return m.Command == wire.Pid
	})
	switch {
	case !t.greeted && t.conn != nil:
		t.Failf(`it did not answer the handshake within %s. It must write {"pid": …}, then a line that reads "end", and flush`, t.Timeout)
		_, stray := t.conn.Bury(process.Violationf("no answer"))
		t.conn = nil
		t.stray(stray)
	case t.greeted && pid.Kind() != tuple.Int:
		t.Failf("its pid is %s, not a whole number", pid)
	case t.greeted:
		t.Passf("it answers the handshake")
	}
	return pid
}

// until gives done each message that has to do with the role, and reports whether it returned true in time.
func (t *trial) until(timeout time.Duration, when string, done func(*wire.Message) bool) bool {
	limited, cancel := context.WithTimeout(t.ctx, timeout)
	defer cancel()
	for t.conn != nil && limited.Err() == nil {
		m, err := t.conn.Await(limited)
		if errors.Is(err, context.DeadlineExceeded) {
			break
		} else if err != nil {
			t.bury(err, when)
		} else if t.inspect(&m) && done(&m) {
			return true
		}
	}
	return false
}

func (t *trial) bury(cause error, when string) {
	d, stray := t.conn.Bury(cause)
	t.conn = nil
	if t.stray(stray); t.lastError != "" {
		d.Stderr += "\nlast reported error:\n" + t.lastError
	}
	if t.excused {
		t.Warnf("it %s after failing a tuple, so the rest is unchecked", d.How)
	} else {
		t.Failf("%s, it %v", when, d)
	}
}
