package tooling

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/loader"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/unstable/capability"
)

// DebugOptions choose a dead letter to run again.
type DebugOptions struct {
	StateDir  string
	Component string // Empty means any.
	Number    int    // Its line in host.DeadLetters, from 1. 0 means the last.
	FromStart bool   // Stop at the function's first line, and not only where it fails.
}

// Debug returns a command that runs a dead letter in its function under a debugger, and a description
// of the letter. Nothing stored is changed, and a host may be running. The command's ExtraFiles are the caller's to close.
func Debug(ctx context.Context, f host.File, o DebugOptions) (_ *exec.Cmd, about string, err error) {
	dir := statedir.Dir(o.StateDir)
	letter, err := inspect.FindLetter(ctx, dir, inspect.LetterQuery{Component: o.Component, Number: o.Number})
	if err != nil {
		return nil, "", err
	}
	t, err := loader.File(ctx, requestFor(f), loader.Options{Catalog: f.Catalog, Once: true, StateDir: o.StateDir})
	if err != nil {
		return nil, "", err
	}
	defer t.Close()
	about = fmt.Sprintf("dead letter %d of %d, from %q", letter.Number, letter.Of, letter.Component)
	refuse := func(why any) error {
		said := fmt.Sprintf("%s, cannot be debugged: %v", about, why)
		if !strings.Contains(said, letter.Cause) {
			said += "\nIts error: " + letter.Cause
		}
		return &inspect.Mistake{Message: said + "\nTo choose another, give its line in the output of topohost dead, or --component NAME."}
	}
	in, blocked := engine.TupleOf(t.Nodes, &letter.Letter)
	if blocked != "" {
		return nil, "", refuse(blocked)
	}
	n, _ := t.Find(letter.Component) // TupleOf has found it.
	debugger, ok := n.Definition.(capability.Debugger)
	if !ok {
		return nil, "", refuse("it is not a Python function")
	}
	cmd, err := debugger.Debug(ctx, capability.Rerun{In: in, State: storedState{ctx, dir, n.Name}, FromStart: o.FromStart})
	if err != nil {
		return nil, "", refuse(err)
	}
	return cmd, about + ": " + (&component.Letter{In: in, Cause: letter.Cause}).Describe(n.Inputs), nil
}

// storedState reads a component's state from outside a run.
type storedState struct {
	ctx       context.Context //nolint:containedctx // State's methods take none.
	dir       statedir.Dir
	component string
}

func (s storedState) Get(key []byte) ([]byte, error) {
	return inspect.FindValue(s.ctx, s.dir, inspect.ValueQuery{Component: s.component, Key: key})
}

func (storedState) Set(_, _ []byte) error { return errors.ErrUnsupported }
