package capability

import (
	"context"
	"os/exec"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A Debugger is a BoltDefinition that can run one tuple under a debugger.
type Debugger interface {
	// Debug returns the command that does, which changes nothing that the host keeps. Its ExtraFiles are the caller's to close.
	Debug(ctx context.Context, rerun Rerun) (*exec.Cmd, error)
}

// A Rerun is a tuple to be run again.
type Rerun struct {
	In tuple.Batch
	// State is the component's, as of the last checkpoint. It cannot be Set.
	State component.State
	// FromStart stops at the first line, and not only at a failure.
	FromStart bool
}
