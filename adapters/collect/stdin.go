package collect

import (
	"context"
	"fmt"
	"os"
	"sync"

	"golang.org/x/term"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

type stdinSpout struct {
	spoutOptions
	decoding message.Decoding
}

func (*stdinSpout) Manual() component.Manual {
	return component.Manual{
		Summary: "Reads the lines of the host's standard input.", Page: page,
		Example: `{"with": {"fields": ["user", "page"]}}`,
	}
}

func (d *stdinSpout) Declare(spec *option.Spec) {
	d.decoding.Declare(spec, message.Text)
	d.declare(spec)
}

func (d *stdinSpout) Plan(plan *component.Plan) {
	d.plan(plan, d.decoding.Plan(plan, "line"))
	plan.Claims = []string{"standard input"}
	plan.Caveat = "cannot read its input again, so a crash loses what it had not yet put on disk"
	if plan.Clustered {
		plan.Problem(plan.At, `Write the lines to a Kafka topic or to a file that all hosts can read, and read that here.`,
			"it cannot run in a cluster, because each host has a standard input of its own")
	}
}

func (d *stdinSpout) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	return d.open(task, decoderOf(&d.decoding), relaying(relayStandardInput))
}

// An input is cut into parcels for as long as the process lives. A read cannot be called
// off, and under --watch the next run must get what that read brings.
type input struct {
	parcels chan parcel
	err     error // Set when that is closed.
}

var standardInput = sync.OnceValue(func() *input {
	in := &input{parcels: make(chan parcel)}
	go func() {
		defer close(in.parcels)
		var long []byte
		in.err = (&stream{
			from: os.Stdin, frame: anyLines, push: func(p parcel) { in.parcels <- p }, usual: make([]byte, 256<<10),
			borrow: func() ([]byte, func()) {
				if long == nil {
					long = make([]byte, maxBodyBytes)
				}
				return long, func() {}
			},
		}).read()
	}()
	return in
})

func relayStandardInput(r *relay) (stop func(), err error) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		r.task.Log().Info("reading what you type; Ctrl-D ends it")
	}
	in, stopped := standardInput(), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case p, open := <-in.parcels:
				if open {
					r.push(p)
					continue
				}
				_ = r.flush() // It fails only while stopping, which reports that.
				r.tell(func(n *news) {
					if n.ended = true; in.err != nil {
						n.failure = fmt.Errorf("cannot read standard input: %w", in.err)
					}
				})
				return
			}
		}
	})
	return func() { close(stopped); running.Wait() }, nil
}
