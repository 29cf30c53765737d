package collect

import (
	"context"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

const (
	allowExample = `["10.1.0.0/16"]`
	unanswered   = "does not answer senders, so a crash loses what it had not yet put on disk"
)

type tcpSpout struct {
	spoutOptions
	listener
	decoding message.Decoding
}

func (*tcpSpout) Manual() component.Manual {
	return component.Manual{
		Summary: "Takes lines over TCP, and keeps them on disk until they are processed.", Page: page,
		Example: `{"with": {"address": "127.0.0.1:9000"}}`,
	}
}

func (d *tcpSpout) Declare(spec *option.Spec) {
	d.listener.declare(spec)
	d.declareAllow(spec)
	d.decoding.Declare(spec, message.Text)
	d.spoutOptions.declare(spec)
}

func (d *tcpSpout) Plan(plan *component.Plan) {
	d.listener.plan(plan, "allow", allowExample)
	d.spoutOptions.plan(plan, d.decoding.Plan(plan, "line"))
	plan.Caveat = unanswered
}

func (d *tcpSpout) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	return d.open(task, decoderOf(&d.decoding), unlessOnce(relaying(func(r *relay) (func(), error) { return d.serveStreams(r, anyLines) })))
}
