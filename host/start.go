package host

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/topology"
)

// ErrNoInput says that there was nothing to run: every spout takes its fields from files, and has never seen one.
var ErrNoInput = errors.New("there is no input yet")

func (o RunOptions) stateDir(name, dir string) statedir.Dir {
	return statedir.Dir(cmp.Or(o.StateDir, defaultStateDir(name, dir)))
}

func (o RunOptions) start(plan *component.Plan) component.Start {
	start := component.Start{Fresh: o.Fresh, Log: cmp.Or(o.Log, slog.Default())}
	dir := o.stateDir(plan.Topology, plan.Dir)
	start.Folder, _ = engine.FolderOf(dir.Files(), plan.Name) // Opening the state reports a path that is no good.
	if !o.Once {
		start.Waits = func() bool { return o.Deadline.IsZero() || time.Now().Before(o.Deadline) }
	}
	return start
}

// checkFieldsKnown refuses to run a topology whose bolts could not be planned for want of input.
func (o RunOptions) checkFieldsKnown(t *topology.Topology) error {
	var known, unknown int
	for _, n := range t.Nodes {
		if n.IsSpout && n.OutputsUnknown {
			unknown++
		} else if n.IsSpout {
			known++
		}
	}
	if unknown == 0 {
		return nil
	}
	_, err := os.Stat(o.stateDir(t.Name, t.Dir).Store())
	if toForget := o.Fresh && err == nil; known > 0 || toForget || o.Replay != nil {
		return fmt.Errorf("nothing was started: %s", strings.Join(t.Warnings, "\n"))
	}
	for _, warning := range t.Warnings {
		cmp.Or(o.Log, slog.Default()).Warn(warning)
	}
	return ErrNoInput
}
