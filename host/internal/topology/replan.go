package topology

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// Replan checks a running component anew for the tasks that ids gives it, and prepares a definition
// for them. It goes by the file as it was loaded, and changes neither t nor n.
func (t *Topology) Replan(ctx context.Context, n *Node, ids map[string][]int) (*Node, error) {
	l := &loader{Topology: Topology{Name: t.Name, Dir: t.Dir}, Reporter: option.NewReporter(), named: maps.Clone(n.Named)}
	again := l.decodeNode(t.catalog, option.Member{Key: n.At, Value: n.body}, n.IsSpout)
	again.Parallelism, again.TaskIDs, again.Config, again.Settings = len(ids[n.Name]), ids, n.Config, n.Settings
	again.Start = component.Start{Folder: n.Start.Folder, Log: n.Start.Log, Running: true}
	again.InCycle, again.Requests, again.queried = n.InCycle, n.Requests, n.queried
	for i, e := range again.Edges {
		e.From, e.InCycle, e.Feedback = n.Edges[i].From, n.Edges[i].InCycle, n.Edges[i].Feedback
	}
	if preparer, ok := again.Definition.(component.Preparer); ok && again.sound {
		tasks := again.Parallelism
		if n.KeepsDefinition() {
			tasks = 0
		}
		again.sound = preparer.Prepare(ctx, &again.Plan, tasks)
	}
	again.connect()
	again.describeInputs()
	again.Readers, again.Acking = n.Readers, n.Acking

	err := errors.Join(ctx.Err(), briefly(l.Problems()))
	if err == nil {
		err = n.checkSame(again)
	}
	if closer, can := again.Definition.(io.Closer); can && (err != nil || n.KeepsDefinition()) {
		_ = closer.Close() // It has done no work that could be lost.
	}
	if err != nil {
		return nil, err
	} else if n.KeepsDefinition() {
		again.Definition = n.Definition
	}
	return again, nil
}

// KeepsDefinition reports whether new tasks are opened on the present definition, because that holds files or connections for them all.
func (n *Node) KeepsDefinition() bool { return n.IsOutbox() }

// briefly leaves out the file's text, which is not what was just asked for, and advice on its "parallelism".
func briefly(problems []option.Problem) error {
	var errs []error
	for _, p := range problems {
		if strings.HasPrefix(p.Hint, `Remove "parallelism"`) {
			p.Hint = ""
		}
		if !p.Warning {
			errs = append(errs, errors.New(strings.TrimSpace(p.Message+"\n"+p.Hint)))
		}
	}
	return errors.Join(errs...)
}

// checkSame makes sure that the new tasks fit the state and the rest of the running topology.
func (n *Node) checkSame(again *Node) error {
	switch {
	case again.StateShape != n.StateShape && again.StateShape != "" && n.StateShape != "":
		return fmt.Errorf("%s stores %s, and would then need %s", n, n.StateShape, again.StateShape)
	case !again.planned || !reflect.DeepEqual(again.Outputs, n.Outputs) || again.StateShape != n.StateShape ||
		again.Tick != n.Tick || again.Tracks != n.Tracks || (again.Timing == nil) != (n.Timing == nil):
		return fmt.Errorf("%s would now have other outputs, state, ticks or timers than when the run began; run the topology again to use them", n)
	}
	return nil
}
