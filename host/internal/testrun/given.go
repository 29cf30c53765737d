package testrun

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// A givenSpout emits what the test sends. It is Done whenever it has emitted it all.
type givenSpout struct {
	plan       *component.Plan
	task       component.Task
	source     tuple.Source
	progressed func()

	mu      sync.Mutex
	stream  int
	rows    tuple.Reader
	left    int
	emitted int64
}

func (*givenSpout) Declare(*option.Spec) {}

func (*givenSpout) Plan(plan *component.Plan) { plan.Outputs, plan.Addresses = plan.Declared, true }

func (g *givenSpout) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	g.task = task
	return g, nil
}

func (s *session) feed(r request) error {
	g := s.spouts[r.Name]
	if g == nil {
		return fmt.Errorf("the test has not taken over spout %q", r.Name)
	}
	rows, err := s.Codec.decode(r.body)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stream = slices.IndexFunc(g.plan.Outputs, func(s component.Stream) bool { return s.Name == r.Stream }); g.stream < 0 {
		return fmt.Errorf("spout %q has no stream %q", r.Name, r.Stream)
	}
	g.rows = tuple.NewReader(rows)
	g.left = g.rows.Open(tuple.List)
	return err
}

func (g *givenSpout) Next(_ context.Context, limit int) (component.Flow, error) {
	const mostBytes = 4 << 20
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.left == 0 {
		return component.Done, nil
	}
	g.progressed()
	out, err := g.task.OutputTo(g.stream, 0)
	for ; err == nil && g.left > 0 && limit > 0 && out.EncodedSize() < mostBytes; g.left, limit = g.left-1, limit-1 {
		err = g.emit(out)
	}
	return component.More, err
}

func (g *givenSpout) emit(out *tuple.Builder) error {
	g.emitted++
	origin, width := tuple.Origin{Source: &g.source, Line: g.emitted}, len(g.plan.Outputs[g.stream].Fields)
	if n := g.rows.Open(tuple.List); n != width {
		return fmt.Errorf("%s has %d values for %d fields", origin, n, width)
	}
	if err := out.Read(&g.rows, width); err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	out.End(origin)
	return nil
}
