package multilang

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/probe"
	"github.com/topohost/topohost/multilang/internal/process"
)

// A batchProbe plays the host of the batch protocol. It stands in for the task, so that steps are read as in a run.
type batchProbe struct {
	component.Task
	probe.Options
	probe.Report
	child    *child
	reader   stepReader
	provided []string    // The parameters that take state, a timer or a position.
	left     tuple.Value // The state in the last step.
}

func (*batchProbe) Begin() {}
func (*batchProbe) Undo()  {}

func (p *batchProbe) OutputTo(stream, _ int) (*tuple.Builder, error) {
	return tuple.NewBuilder(len(p.reader.streams[stream].Fields)), nil
}

func probeBatch(ctx context.Context, o probe.Options) (*probe.Report, error) {
	p := &batchProbe{Options: o, Report: probe.Report{Subject: "not a component of the batch protocol"}}
	l := launcher{plan: o.Plan(), command: o.Command, codecs: []codec{msgpackCodec, jsonCodec}}
	l.plan.Settings.SetUpTimeout = o.Timeout
	if o.Serializer != "" {
		l.codecs = []codec{codec(o.Serializer)}
	}
	var err error
	if p.child, err = l.start(ctx, 0); errors.As(err, new(*process.Death)) {
		p.Failf("before it had described its function, it %v", err)
		return &p.Report, nil
	} else if err != nil {
		return &p.Report, err
	}
	role := cmp.Or(o.Role, p.child.description.Role, probe.Bolt)
	p.Subject = "a " + role + " that speaks the batch protocol in " + string(p.child.codec)
	p.Passf("it answers the handshake and describes its function")
	if err = p.exercise(role); err != nil {
		p.Failf("it %v", p.child.bury(err))
		return &p.Report, nil
	}
	if p.child.end(o.Timeout); p.child.process.Signalled() {
		p.Warnf("it does not exit when its input ends, so it has to be killed")
	}
	return &p.Report, nil
}

func (p *batchProbe) send(message any) { p.child.outgoing <- p.child.codec.encode(message) }

func (p *batchProbe) exercise(role string) error {
	f := &function{description: p.child.description}
	p.provided = p.provide(f, role)
	o := opening{Command: "open", Role: role, Inputs: []binding{p.bind(role, f.description.Parameters)}, Streams: f.description.Streams, Attempts: 1}
	if len(o.Streams) == 0 { // The topology would name them.
		o.Streams = []wireStream{{component.DefaultStream, []string{"value"}}}
	}
	for _, stream := range o.Streams {
		f.streams = append(f.streams, component.Stream(stream))
	}
	p.reader = newStepReader(f, p)
	if o.Keyed = role != probe.Spout && p.provided != nil; o.Keyed && f.description.Timer != nil {
		timer := p.bind(role, f.description.Timer.Parameters)
		o.Timer, o.Inputs[0].timerColumns = &timer, timer.Columns
	}
	if p.send(o); role == probe.Spout {
		const credit = 3
		p.send(map[string]any{"command": "next", "count": credit})
		p.send(map[string]any{"command": "stop"})
		what := `"next" and "stop" with no more steps than allowed, and "done"`
		if p.provided != nil {
			what += ", each step with a position"
		}
		return p.expect(what, credit, true)
	}
	batch, err := o.Inputs[0].encode(p.child.codec, &p.Samples)
	if err != nil {
		p.Warnf("no batch was sent, because the samples do not fit (%v); --tuple gives one that does", err)
		return nil
	}
	if o.Keyed {
		err = p.exerciseState(&o)
	} else {
		p.child.outgoing <- batch
		err = p.expect("a batch with one step for each tuple", p.Samples.Len(), false)
	}
	if p.provided = nil; err == nil && f.description.Ticks {
		p.send(map[string]any{"command": "tick"})
		err = p.expect("a tick with one step", 1, false)
	}
	return err
}

// bind gives each positional parameter the field of its name, or else one in order if it needs one.
func (p *batchProbe) bind(role string, parameters []parameter) binding {
	b := binding{Columns: []argument{}, Options: []argument{}}
	for _, parameter := range parameters {
		if slices.Contains(p.provided, parameter.Name) {
			b.Provided = append(b.Provided, parameter.Name)
			continue
		}
		field := slices.Index(p.Fields, parameter.Name)
		if role == probe.Spout || parameter.Kind != positional || field < 0 && parameter.HasDefault || p.Samples.Width() == 0 {
			continue
		}
		if field < 0 {
			field = min(len(b.Columns), p.Samples.Width()-1)
		}
		b.Columns = append(b.Columns, argument{Name: parameter.Name, Type: parameter.Type, field: field, fieldName: parameter.Name})
	}
	return b
}

// expect reads steps until there are as many as owed, or for a spout until it is done.
func (p *batchProbe) expect(what string, owed int, untilDone bool) error {
	for deadline := time.After(p.Timeout); owed > 0 || untilDone; {
		select {
		case <-deadline:
			return process.Hangf("did not answer %s within %s", what, p.Timeout)
		case m, open := <-p.child.incoming:
			switch {
			case !open:
				return p.child.readErr
			case m.command == "done" && untilDone:
				owed, untilDone = 0, false
			case m.command == "steps":
				n, err := p.readSteps(m)
				if owed -= n; err != nil {
					return process.Violationf("%w", err)
				} else if owed < 0 {
					return process.Violationf("it sent more steps than it owed")
				}
			case m.command == "failed":
				return process.Violationf("its set-up failed: %s", m.body)
			case m.command != "waiting" && m.command != "ready" && m.command != "working":
				return process.Violationf("it sent %q where steps were due", m.command)
			}
		}
	}
	p.Passf("it answers %s", what)
	return nil
}

// readSteps returns how many of the steps that were owed are in m.
func (p *batchProbe) readSteps(m message) (owed int, err error) {
	if p.provided != nil {
		return p.readKeptSteps(m)
	}
	owed = p.reader.open(m)
	for range owed {
		p.readStep()
	}
	return owed, p.reader.Err()
}

func (p *batchProbe) readStep() {
	if f := p.reader.step(new(parent)); f != nil {
		if len(p.child.description.Streams) == 0 {
			f.cause += "\nIt names no fields, so it was told to emit one."
		}
		p.Warnf("a step failed: %s", f.cause)
	}
}
