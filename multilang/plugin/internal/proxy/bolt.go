package proxy

import (
	"context"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/blame"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// A bolt keeps each call until a child has returned from it.
type bolt struct {
	supervisor
	jobs     []job // Unfinished, in order. The child has the first inFlight of them.
	steps    int   // In all of them.
	finished bool  // The component's Finish has said so.
	failures blame.Run[job]
}

// A job is one call.
type job struct {
	call   wire.Call
	in     tuple.Batch
	alone  bool // It may have killed a child, so it is sent with no other.
	deaths int  // Of children that had nothing else.
}

func (j *job) steps() int { return max(j.in.Len(), 1) }

func (b *bolt) add(j job) { b.jobs, b.steps = append(b.jobs, j), b.steps+j.steps() }

func (b *bolt) Process(_ context.Context, in tuple.Batch) error {
	b.add(job{call: wire.CallProcess, in: in})
	return nil
}

func (b *bolt) Tick(context.Context) error {
	b.add(job{call: wire.CallTick})
	return nil
}

// Finish only starts a call. The engine asks until it is told that all is done.
func (b *bolt) Finish(context.Context) (done bool, err error) {
	if done = b.finished || !b.isFinisher; !done && len(b.jobs) == 0 {
		b.add(job{call: wire.CallFinish})
		b.task.Wake()
	}
	return done, nil
}

func (b *bolt) Advance(ctx context.Context) (component.Backlog, error) {
	alive, err := b.revive(ctx)
	if alive {
		err = b.receive()
	}
	if cause := b.failures.PausedBy(); err == nil && cause != nil {
		err = b.task.Waiting(cause)
	}
	for err == nil && b.child != nil && b.canSend() {
		j := &b.jobs[b.inFlight]
		request := &wire.Request{Call: j.call}
		if j.call == wire.CallProcess {
			request.In = packInput(&j.in)
		}
		b.send(request)
	}
	return component.Backlog{Steps: b.steps, Full: len(b.jobs) >= wire.CallsInFlight}, err
}

func (b *bolt) canSend() bool {
	return b.inFlight < min(len(b.jobs), wire.CallsInFlight) && (b.inFlight == 0 || !b.jobs[0].alone && !b.jobs[b.inFlight].alone)
}

// receive handles one result, or the end of the child.
func (b *bolt) receive() error {
	tuples := 0
	if len(b.jobs) > 0 {
		tuples = b.jobs[0].in.Len()
	}
	result, err := b.poll(tuples)
	if result != nil {
		head := &b.jobs[0]
		if err = b.apply(result, &head.in); !isViolation(err) {
			b.finished = b.finished || head.call == wire.CallFinish && result.Yes
			if len(result.Letters) < head.in.Len() {
				b.succeed()
			}
			b.inFlight--
			b.dropHead()
			return err
		}
	}
	if err != nil {
		return b.recoverFrom(err)
	}
	return nil
}

func (b *bolt) dropHead() {
	b.steps -= b.jobs[0].steps()
	b.jobs[0], b.jobs = job{}, b.jobs[1:]
}
