package cep

import (
	"context"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/run"
	"github.com/topohost/topohost/host/tuple"
)

const (
	// listedEachSecond is how many alerts of a policy are put together when only the UI wants them.
	listedEachSecond = 1000
	warnEvery        = time.Minute
)

// An emitter is what the policies' results need to know of the call in hand.
type emitter struct {
	ctx           context.Context
	now           time.Time
	origin        tuple.Origin
	feeding       bool // The results are an event's, and not a timer's.
	alertsAreRead bool
	encoded       []byte
	sendError     error
}

func (e *emitter) begin(ctx context.Context, now time.Time) { e.ctx, e.now = ctx, now }

func (b *bolt) end(out *tuple.Builder) {
	if out.End(b.origin); carry.IsFull(out) && b.sendError == nil {
		b.sendError = carry.Send(b.ctx, b.task)
	}
}

// Row is part of run.Listener, as are the rest.
func (p *running) Row(q *check.Query, row *run.Event) {
	b, to := p.bolt, p.outlets[q.Into.Index]
	if to == nil || b.sendError != nil {
		return
	}
	out := b.task.Output(to.output)
	for _, attribute := range to.attributes {
		if attribute < 0 {
			out.Null()
		} else {
			b.encoded = row.Values[attribute].AppendTuple(b.encoded[:0])
			out.Value(b.encoded)
		}
	}
	b.end(out)
}

func (p *running) Alert(q *check.Query, row *run.Event, causes []run.Cause) {
	b := p.bolt
	if p.counts.Alerts++; p.second != b.now.Unix() {
		p.second, p.listed = b.now.Unix(), 0
	}
	if p.listed++; p.listed > listedEachSecond && !b.alertsAreRead || b.sendError != nil {
		return
	}
	b.encoded = p.AppendAlert(b.encoded[:0], p.machine.Now(), q, row, causes)
	b.board.recent.add(b.now.UnixMilli(), b.encoded)
	out, values := b.task.Output(b.alerts), tuple.NewReader(b.encoded)
	for range policy.AlertFields {
		out.Value(values.Next())
	}
	b.end(out)
}

func (p *running) Suppressed(*check.Query) { p.counts.Suppressed++ }

func (p *running) Dropped(q *check.Query, matches int) {
	if p.counts.Dropped += int64(matches); p.mayWarn() {
		p.warn(policy.OverLimit(q, p.machine.Limits) + `, or raise "max_matches"`)
	}
}

func (p *running) Failed(q *check.Query, cause error) {
	if cause = fmt.Errorf("query %q: %w", q.Name, cause); p.bolt.feeding {
		p.blame(cause)
	} else if p.mayWarn() {
		p.warn(cause.Error())
	}
}

func (p *running) mayWarn() bool { return p.warned.IsZero() || p.bolt.now.Sub(p.warned) >= warnEvery }

func (p *running) warn(message string) {
	p.warned = p.bolt.now
	p.bolt.task.Log().Warn(fmt.Sprintf("policy %q: %s", p.Name, message), component.Failure())
}
