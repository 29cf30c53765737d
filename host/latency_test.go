package host_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/api"
)

const putOffWork = 20 * time.Millisecond

// A procrastinator takes a batch at once, and works on it when it is next advanced.
type procrastinator struct {
	owes  bool
	third chan struct{} // Is closed at the third batch, when two have been timed.
	given int
}

func (*procrastinator) Declare(*option.Spec) {}
func (*procrastinator) Plan(*component.Plan) {}

func (p *procrastinator) OpenBolt(context.Context, component.Task) (component.Bolt, error) {
	return p, nil
}

func (p *procrastinator) Process(context.Context, tuple.Batch) error {
	if p.owes, p.given = true, p.given+1; p.given == 3 {
		close(p.third)
	}
	return nil
}

func (p *procrastinator) Advance(context.Context) (component.Backlog, error) {
	if p.owes {
		p.owes = false
		time.Sleep(putOffWork)
	}
	return component.Backlog{}, nil
}

func TestExecuteLatencyHasTheWorkThatABoltPutsOff(t *testing.T) {
	const tuples = 20
	bolt := &procrastinator{third: make(chan struct{})}
	run := open(t, t.TempDir(), host.RunOptions{}, "", `"bolt": {"use": "bolt", "inputs": ["numbers"]}`,
		definitions{"numbers": &numbers{below: tuples}, "bolt": bolt})
	ended := make(chan error)
	go func() { ended <- run.Process(t.Context()) }()
	<-bolt.third
	var status api.Status
	err := api.Client{StateDir: run.StateDir}.Get(t.Context(), "/api/status", nil, &status)
	run.Stop()
	must(t, errors.Join(err, <-ended))
	figures := status.Components[slices.IndexFunc(status.Components, func(c api.Component) bool { return c.Name == "bolt" })]
	if least := float64(putOffWork.Milliseconds()) / tuples; figures.ExecuteLatency.Max < least {
		t.Errorf("the longest execute latency is %g ms, though some tuple's share was at least %g", figures.ExecuteLatency.Max, least)
	}
}
