package multilang

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/blame"
	"github.com/topohost/topohost/multilang/internal/process"
)

// A bolt feeds batches to a child, and keeps each until the child has answered for all of it.
type bolt struct {
	supervisor
	keyed
	reader stepReader

	jobs    []job     // Unanswered, in order.
	sent    int       // How many of those the present child has.
	steps   int       // In all of them.
	waitErr error     // Why the head of the queue is held up, if it is.
	drainBy time.Time // When code that has been replaced is cut off, if there is any.

	failures blame.Run[job]
	// unclaimed is how many steps are left of a batch that killed a child, while no one tuple has been caught doing so.
	unclaimed int

	gatherer *gatherer // Nil unless the function is vectorised.
	held     int       // Steps that an async function has finished, which wait in the child behind one that it has not.
	fence    fence
}

func (b *bolt) Process(_ context.Context, in tuple.Batch) error {
	j := job{in: in}
	if b.timed != nil {
		b.timeTuples(&j)
	}
	if b.fence.isUp {
		b.addBeyondFence(j)
	} else {
		b.add(j)
	}
	return nil
}

func (b *bolt) Tick(context.Context) error {
	if !b.abandoned {
		b.add(job{isTick: true})
	}
	return nil
}

func (b *bolt) add(j job) { b.jobs, b.steps = append(b.jobs, j), b.steps+j.steps()+j.unsendable }

func (b *bolt) Advance(ctx context.Context) (component.Backlog, error) {
	if b.child == nil && b.steps == 0 && b.task.Stopping() && b.failures.PausedBy() == nil {
		return component.Backlog{}, nil // Setting up again could take minutes, for nothing.
	}
	draining := b.takeSuccessor()
	alive, err := b.revive(ctx)
	if alive && !b.isAtFence() {
		err = b.receive()
	}
	if err == nil {
		err = b.task.Waiting(b.waitErr)
	}
	if err == nil && draining && b.sent+b.stale == 0 {
		b.task.Wake()
	} else if err == nil && !draining && b.child != nil {
		err = b.send()
	}
	if err == nil {
		err = b.storeIfDue()
	}
	return component.Backlog{Steps: b.steps, Full: b.isFull()}, err
}

func (b *bolt) Close() error {
	b.shut(len(b.jobs) > 0)
	return nil
}

func (b *bolt) send() error {
	for b.maySend() {
		if b.gatherer != nil {
			b.gather()
		}
		if b.plan.Keyed && b.jobs[b.sent].in.Len() > 0 {
			if ready, err := b.prepareKeys(); err != nil {
				return err
			} else if !ready {
				break
			}
		}
		f, err := b.encode(&b.jobs[b.sent])
		if err != nil {
			return err
		} else if f == nil {
			if dropped := b.jobs[b.sent].unsendable; b.sent > 0 {
				b.jobs[b.sent-1].unsendable += dropped
			} else {
				b.steps -= dropped
			}
			b.jobs = slices.Delete(b.jobs, b.sent, b.sent+1)
			continue
		}
		if b.sent == 0 {
			b.wakeChild()
		}
		b.sent++
		b.child.stopwatch.Sent(b.sent)
		b.child.outgoing <- f
	}
	if b.sent+b.stale > 0 {
		b.task.WakeAt(b.deadline)
	}
	return nil
}

// encode returns a job's message, or nil if none of its tuples can be sent. Those that cannot become dead letters.
func (b *bolt) encode(j *job) (*frame, error) {
	c := b.child.codec
	if j.isTick {
		return c.encode(map[string]string{"command": "tick"}), nil
	} else if j.in.Len() == 0 {
		return nil, nil
	}
	binding := &b.bindings[j.in.Input]
	if f, err := binding.encode(c, &j.in); err == nil && b.plan.Keyed {
		return f, f.addKeys(c, &b.cache, j)
	} else if err == nil {
		return f, nil
	}
	var unsendable []int
	for row := range j.in.Len() {
		one := j.in.Slice(row, row+1)
		if f, err := binding.encode(c, &one); err == nil {
			f.release()
		} else {
			unsendable = append(unsendable, row)
			b.task.Reject(b.letter(j, row, failure{cause: err.Error()}))
		}
	}
	j.remove(unsendable)
	return b.encode(j)
}

// receive handles one message, or the end of the child.
func (b *bolt) receive() error {
	m, ok, err := b.poll(b.sent+b.stale > 0)
	if ok {
		err = b.handle(m)
		m.frame.release()
	}
	if _, isOurs := err.(fatalError); err != nil && !isOurs { //nolint:errorlint // It is never wrapped.
		err = b.recoverFrom(b.lose(err))
	}
	if err != nil {
		return err
	}
	return b.checkFailureRun()
}

func (b *bolt) handle(m message) error {
	switch m.command {
	case "steps":
		return b.takeTimedSteps(m)
	case "working":
		var working struct {
			Held int `msgpack:"held"`
		}
		err := m.decode(&working)
		b.held = working.Held
		b.expect(0)
		return err
	case "waiting":
		var waiting struct {
			Cause   string  `msgpack:"cause"`
			Seconds float64 `msgpack:"seconds"`
		}
		err := m.decode(&waiting)
		b.waitErr = errors.New(waiting.Cause)
		b.expect(time.Duration(waiting.Seconds * float64(time.Second)))
		return err
	}
	return process.Violationf("a bolt cannot send %q", m.command)
}

// takeSteps applies the next steps of the job at the head of the queue.
func (b *bolt) takeSteps(m message) error {
	n := b.reader.open(m)
	if b.stale > 0 {
		return b.discard(&b.reader.Reader, n)
	} else if b.plan.Keyed && b.sent > 0 && !b.jobs[0].isTick {
		return b.takeKeyedSteps(m)
	} else if b.sent == 0 || n > b.jobs[0].steps() {
		return process.Violationf("it sent more steps than it was given tuples")
	} else if m.shared > 0 {
		return b.takeSharedStep(m, n)
	}
	head, done := &b.jobs[0], 0
	var p parent
	if !head.isTick {
		p = parent{in: &head.in, kept: b.bindings[head.in.Input].kept}
	}
	for ; done < n && !b.failures.TooLong(); done++ {
		if !head.isTick {
			p.row, p.origin = done, head.in.Origin(done)
		}
		f := b.reader.step(&p)
		if b.reader.Err() != nil {
			break
		}
		if f != nil {
			b.fail(head, done, *f, blame.Light)
		} else if !head.isTick {
			b.succeed()
		}
	}
	if done > 0 {
		b.finish(done)
		b.expect(0)
	}
	if err := b.reader.Err(); err != nil {
		return process.Violationf("%w", err)
	}
	return nil
}

// finish drops the first n steps of the job at the head of the queue.
func (b *bolt) finish(n int) {
	b.steps -= n
	if b.failures.PausedBy() == nil {
		b.waitErr = nil
	}
	if head := &b.jobs[0]; b.gatherer != nil && !head.isTick {
		if b.gatherer.done += n; n == head.steps() {
			b.pace()
		}
	}
	if head := &b.jobs[0]; n < head.steps() {
		*head = head.slice(n, head.in.Len())
		return
	}
	b.steps -= b.jobs[0].unsendable
	b.jobs[0] = job{}
	b.jobs, b.sent = b.jobs[1:], max(b.sent-1, 0)
}
