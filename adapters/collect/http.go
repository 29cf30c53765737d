package collect

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/listen"
)

type httpSpout struct {
	spoutOptions
	listener
	decoding message.Decoding
	token    *option.Value
}

func (*httpSpout) Manual() component.Manual {
	return component.Manual{
		Summary: "Takes JSON and JSON Lines that are posted to it, and answers once they are on disk.", Page: page,
		Example: `{"with": {"address": "127.0.0.1:8088", "fields": ["user", "page"]}}`,
	}
}

func (d *httpSpout) Declare(spec *option.Spec) {
	d.listener.declare(spec)
	spec.String(&d.access.Token, "token", "What each request must bring, as a bearer token.").Note(&d.token).
		More("Any address but loopback [needs one](collect.md#who-may-send). Empty text is none.")
	d.decoding.Declare(spec, message.JSON)
	d.spoutOptions.declare(spec)
}

func (d *httpSpout) Plan(plan *component.Plan) {
	d.access.ToSetToken = `give the spout a "token"`
	if err := listen.CheckToken(d.access.Token); err != nil && d.access.Token != "" {
		plan.Problem(d.token, "", "the token %v", err)
	}
	d.listener.plan(plan, "token", `"${COLLECTOR_TOKEN}"`)
	d.spoutOptions.plan(plan, d.decoding.Plan(plan, "event"))
	plan.Caveat = "takes a request twice if its sender repeats it without a sequence number"
}

func (d *httpSpout) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	return d.open(task, decoderOf(&d.decoding), unlessOnce(func(in *intake) (func() error, error) {
		taken, err := d.listen(in, "http", "https")
		if err != nil {
			return nil, err
		}
		r := &receiver{intake: in, format: d.decoding.Format, memory: semaphore.NewWeighted(maxBodiesBytes)}
		stop := listen.Serve(taken, introduced(d.access.Guard(r, maxBodyBytes)))
		return func() error { stop(); return nil }, nil
	}))
}
