package engine

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/capability"
)

// heldUp is how long a spout must have waited for its receivers, between two barriers, to count as behind.
const heldUp = 50 * time.Millisecond

// A spoutLoop asks one spout for tuples.
type spoutLoop struct {
	*task
	spout component.Spout
	flow  component.Flow

	source  *tuple.Source // Of the latest tuple.
	sending time.Duration // Since the last barrier.
	looked  time.Time     // When it last knew of all its input.
	resting
}

func (t *task) runSpout(ctx context.Context) (err error) {
	spout, err := t.openSpout(ctx)
	if t.reportOpen(err); err != nil {
		return err
	}
	defer closeInto(&err, spout)
	if err := t.awaitStart(ctx); err != nil {
		return err
	}
	if t.meter.Enter(meter.Working); t.node.Requests {
		return t.takeRequests(ctx, spout)
	}

	for l := (&spoutLoop{task: t, spout: spout, flow: component.More}); err == nil; {
		if b := t.asked.Swap(nil); b != nil {
			if t.pass(b, reservations{unfinished: b.ending && t.inlet.expectsMore()}, l.reportRest(l.report())); t.leavesAt(b) {
				return nil
			}
		}
		if l.flow == component.Done && t.refilled.Swap(false) {
			l.flow = component.More
		}
		if l.flow != component.Done && t.engine.paused() && t.inlet == nil {
			err = l.rest(ctx)
		} else if l.atRest {
			l.resume()
		} else if l.flow == component.Done || t.heldBack() || !t.woken.Swap(false) && l.flow == component.Idle {
			if err = t.sleep(ctx); l.flow == component.Idle && !t.woken.Load() {
				l.looked = l.Now()
			}
		} else {
			err = l.next(ctx)
		}
	}
	return err
}

func (t *task) openSpout(ctx context.Context) (component.Spout, error) {
	switch f := t.engine.feeder; {
	case t.inlet != nil:
		return t.inlet, nil
	case t.node.dormant:
	case f == nil:
		return t.definition.(component.SpoutDefinition).OpenSpout(ctx, t)
	case f.task == t:
		return f, nil
	}
	return silentSpout{}, nil
}

// heldBack reports whether a spout must wait for a checkpoint, or for other hosts to catch up.
func (t *task) heldBack() bool {
	e := t.engine
	return e.overfull() || e.shared != nil && e.shared.congested.Load() && t.inlet == nil && !t.Stopping()
}

func (l *spoutLoop) next(ctx context.Context) (err error) {
	l.looked = l.Now()
	if l.flow, err = l.spout.Next(ctx, l.appetite()); err != nil {
		return err
	}
	for _, out := range l.all {
		if rows := out.builder.Len(); rows > 0 {
			l.source = out.builder.Origin(rows - 1).Source
		}
	}
	began := time.Now()
	err = l.flush(ctx)
	if l.sending += time.Since(began); l.flow == component.Done {
		l.exhausted = true
		l.engine.spoutsLeft.Add(-1)
		l.engine.attention.send()
	}
	return err
}

// report says which of the spout's splits are not idle, however silent they are.
func (l *spoutLoop) report() (p progress) {
	if h := l.engine.Hand; h != nil && h.Fed[l.node.Name] {
		return progress{expected: []*tuple.Source{l.source}}
	}
	sending := l.sending
	if l.sending = 0; !l.node.followed || l.flow == component.Done && !l.Stopping() {
		return p
	}
	own := []*tuple.Source{l.source}
	p.looked = l.Now()
	waitingFor := l.waitingCause()
	if splitter, ok := l.spout.(component.Splitter); ok {
		p.unread, p.looked = splitter.Unread(), l.looked
		if lister, lists := splitter.(capability.Lister); lists && l.engine.shared != nil {
			p.looked = earlier(p.looked, lister.Listed())
		}
	} else if p.expected = own; sending > heldUp || l.flow == component.More || l.heldBack() {
		p.behind = own
	}
	if waitingFor != "" || l.Stopping() { // There is no telling what it has not read.
		p.unread = append(p.unread, nil)
	}
	return p
}

// closeInto closes a spout or bolt that can be closed, and adds any error to *err.
func closeInto(err *error, running any) {
	if closer, ok := running.(io.Closer); ok {
		*err = errors.Join(*err, closer.Close())
	}
}
