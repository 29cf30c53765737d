package testrun

import (
	"context"
	"io"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
)

// adapt changes a topology that has been checked as it is, so that it takes the test's input and gives the same results each time.
func (s *session) adapt() error {
	for _, n := range s.topology.Nodes {
		_, given := s.Given[n.Name]
		switch {
		case n.IsSpout && n.OutputsUnknown:
			return topology.Errorf("%s has no file to take its fields from. Give it an input of dicts or a frame, or name them with fields={%q: […]}", n, n.Name)
		case n.Requests && given:
			return topology.Errorf("%s takes requests, which only a running host serves. Test its functions by calling them", n)
		case n.IsSpout && given:
			s.takeOver(n)
		case n.IsSpout:
		case !s.Parallel && !slices.ContainsFunc(n.Edges, countsTasks):
			n.Parallelism = 1
		}
		if !n.IsSpout && (s.Catalog.Sinks[n.Use()] != nil || n.Use() == "sql") {
			silence(n)
		}
		if n.Revises && n.Accumulates && n.IsBuiltin() && !n.IsOutbox() {
			n.Definition = oneByOne{n.Definition.(component.BoltDefinition)}
		}
	}
	return nil
}

// countsTasks reports whether the number of a bolt's tasks shows in what they get from an edge.
func countsTasks(e *topology.Edge) bool {
	return e.Custom != nil || e.Grouping == topology.All || e.Grouping == topology.Direct || e.Grouping == topology.Index
}

func (s *session) takeOver(n *topology.Node) {
	if closer, ok := n.Definition.(io.Closer); ok {
		_ = closer.Close() // It was only asked for its fields.
	}
	g := &givenSpout{plan: &n.Plan, source: tuple.Source{Spout: n.Name}, progressed: s.watchdog.reset}
	s.spouts[n.Name], n.Definition, n.Parallelism = g, g, 1
}

// A silentSink takes the place of one that would send to a server. The test has what it received.
type silentSink struct{ component.Definition }

func silence(n *topology.Node) {
	if closer, ok := n.Definition.(io.Closer); ok {
		_ = closer.Close() // It was only planned.
	}
	n.Definition = silentSink{n.Definition}
}

func (s silentSink) OpenBolt(context.Context, component.Task) (component.Bolt, error) { return s, nil }
func (silentSink) Process(context.Context, tuple.Batch) error                         { return nil }

// mostOneByOne is how many tuples a task takes singly. Beyond that, speed matters more.
const mostOneByOne = 10_000

// oneByOne is for a bolt that skips to the latest result among tuples that arrive together, which depends on timing.
// It flushes one that gathers them after each call, so that is never left with a backlog.
type oneByOne struct{ component.BoltDefinition }

func (o oneByOne) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	bolt, err := o.BoltDefinition.OpenBolt(ctx, task)
	if err != nil {
		return nil, err
	}
	single := &singly{Bolt: bolt}
	single.Timed, _ = bolt.(component.Timed)
	return single, nil
}

type singly struct {
	component.Bolt
	component.Timed // Nil if the bolt sets no timers.
	taken           int
}

func (s *singly) Process(ctx context.Context, in tuple.Batch) (err error) {
	row := 0
	for ; row < in.Len() && s.taken < mostOneByOne && err == nil; row, s.taken = row+1, s.taken+1 {
		err = s.process(ctx, in.Slice(row, row+1))
	}
	if err != nil || row == in.Len() {
		return err
	}
	return s.process(ctx, in.Slice(row, in.Len()))
}

func (s *singly) process(ctx context.Context, in tuple.Batch) error {
	err := s.Bolt.Process(ctx, in)
	if flusher, gathers := s.Bolt.(component.Flusher); gathers && err == nil {
		return flusher.Flush(ctx)
	}
	return err
}

func (s *singly) Finish(ctx context.Context) (done bool, err error) {
	if finisher, ok := s.Bolt.(component.Finisher); ok {
		return finisher.Finish(ctx)
	}
	return true, nil
}
