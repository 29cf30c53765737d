package cep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cep/reorder"
	"github.com/topohost/topohost/host/internal/cep/shelf"
	"github.com/topohost/topohost/host/internal/siddhi/run"
	"github.com/topohost/topohost/host/tuple"
)

const (
	// A call releases only so many waiting tuples, and for so long, since checkpoints and edits come between calls.
	releasedByTimer, releasedAtEnd = 8192, 1 << 20
	releasingTime                  = 200 * time.Millisecond
	// believable is how far beyond today and the watermark the end of a run moves the clock.
	believable = 7 * 24 * time.Hour
)

type bolt struct {
	*definition
	task component.TimedTask
	stop func()

	policies []*running
	readers  [][]*running // By input.
	changes  int64        // Those of the library that are in effect.
	rejected map[string]string
	clock    int64 // No event before it can be taken any more.
	armed    int64 // The earliest timer that is known to be set.
	waiting  *reorder.Buffer
	layouts  layouts
	index    *shelf.Shelf
	indexed  []byte // What it has.

	emitter
	row    []tuple.Value
	faults []string // Of the event in hand.
}

func (d *definition) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	b := &bolt{
		definition: d, task: task.(component.TimedTask), clock: run.Never, armed: math.MaxInt64, changes: -1,
		waiting: reorder.New(task.State()), index: shelf.New(task.State(), "index"),
	}
	b.alertsAreRead = d.isRead(component.DefaultStream)
	if err := b.load(); err != nil {
		return nil, err
	} else if err := b.checkStored(); err != nil {
		return nil, err
	} else if err := d.remember(task); err != nil {
		return nil, err
	}
	var following sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	b.stop = func() {
		cancel()
		following.Wait()
	}
	following.Go(func() {
		d.library.Follow(ctx, task.Wake, func(err error) {
			task.Log().Warn("the policies stay as they are, since they cannot be listed: "+err.Error(), component.Failure())
		})
	})
	task.Wake()
	return b, nil
}

func (b *bolt) Close() error {
	b.stop()
	return nil
}

// work is what every call into the bolt goes through.
func (b *bolt) work(ctx context.Context, job func() error) error {
	now := b.task.Now()
	if b.begin(ctx, now); b.Time == nil {
		b.clock = max(b.clock, now.UnixMilli())
	}
	err := b.takeChanges()
	if err == nil {
		err = job()
	}
	due := b.waiting.Earliest()
	for _, p := range b.policies {
		due = min(due, p.machine.Due())
	}
	if due < b.armed {
		b.armed = due
		b.task.SetTimer(component.Timer{At: due, Key: tuple.TextKey("")})
	}
	b.publish()
	return cmp.Or(err, b.sendError)
}

// Advance takes up changed policies while no tuples come.
func (b *bolt) Advance(ctx context.Context) (_ component.Backlog, err error) {
	if b.library.Changes() != b.changes {
		err = b.work(ctx, func() error { return nil })
	}
	return component.Backlog{}, err
}

func (b *bolt) Process(ctx context.Context, in tuple.Batch) error {
	return b.work(ctx, func() (err error) {
		for row := 0; row < in.Len() && err == nil; row++ {
			var fault error
			if b.Time != nil {
				fault, err = b.hold(&in, row)
			} else {
				b.row = b.row[:0]
				for field := range in.Width() {
					b.row = append(b.row, in.Value(row, field))
				}
				fault = b.feed(in.Input, in.Origin(row))
			}
			if fault != nil {
				b.task.Reject(component.Letter{In: in.Slice(row, row+1), Cause: fault.Error()})
			}
		}
		return err
	})
}

func (b *bolt) hold(in *tuple.Batch, row int) (fault, err error) {
	at, fault := b.Read(b.task, in, row)
	if fault != nil {
		return fault, nil
	} else if at < b.clock {
		return b.late.DivertBefore(b.clock, b.task, in, row, at), nil
	}
	return nil, b.waiting.Add(at, b.layouts.present[in.Input], in, row)
}

// feed gives the event in b.row to each policy that reads its input. One that cannot take it does not keep it from the others.
func (b *bolt) feed(input int, origin tuple.Origin) (fault error) {
	b.faults = b.faults[:0]
	for _, p := range b.readers[input] {
		if p.machine.Due() <= b.clock {
			p.advance()
		}
		b.origin, b.feeding = origin, true
		if err := p.send(&p.feeds[input], b.row); err != nil {
			p.blame(err)
		}
		b.origin, b.feeding = tuple.Origin{}, false
	}
	if len(b.faults) > 0 {
		const most = 5
		return errors.New(strings.Join(b.faults[:min(len(b.faults), most)], "; "))
	}
	return nil
}

func (b *bolt) advance(to int64) {
	b.clock = max(b.clock, to)
	for _, p := range b.policies {
		p.advance()
	}
}

func (b *bolt) Fire(ctx context.Context, _ []component.Timer) error {
	b.armed = math.MaxInt64
	return b.work(ctx, func() error {
		done, err := b.release(b.task.Time(), releasedByTimer)
		if done {
			b.advance(b.task.Time())
		}
		return err
	})
}

// Finish releases what the watermark has not reached. The clock stops at the last event, so windows and absences stay open.
func (b *bolt) Finish(ctx context.Context) (done bool, err error) {
	err = b.work(ctx, func() (err error) {
		done, err = b.release(max(b.task.Time(), b.task.Now().UnixMilli())+believable.Milliseconds(), releasedAtEnd)
		if b.clock != run.Never {
			b.advance(b.clock)
		}
		return err
	})
	if done && b.waiting.Len() > 0 {
		b.task.Log().Warn(fmt.Sprintf("tuples with times over a week in the future have not been given to the policies: %d", b.waiting.Len()))
	}
	return done, err
}

// release feeds up to most of the waiting tuples, and reports whether any more are due.
func (b *bolt) release(limit int64, most int) (done bool, err error) {
	const betweenLooks = 32 // At the clock, which costs as much as a simple policy.
	for n, began := 1, time.Now(); n <= most && (n%betweenLooks > 0 || time.Since(began) < releasingTime); n++ {
		t, ok, err := b.waiting.Take(limit)
		if !ok || err != nil {
			return err == nil, err
		} else if b.clock == run.Never {
			b.advance(t.At)
		}
		var input int
		if b.row, input = b.layouts.restore(b.row[:0], &t); input < 0 {
			continue
		}
		b.clock = t.At
		origin := tuple.Origin{Source: t.Source, Line: t.Line}
		if fault := b.feed(input, origin); fault != nil {
			builder := tuple.NewBuilder(len(b.row))
			for _, v := range b.row {
				builder.Value(v)
			}
			builder.End(origin)
			letter := component.Letter{In: builder.Take(), Cause: fault.Error()}
			letter.In.Input = input
			b.task.Reject(letter)
		}
	}
	return false, nil
}
