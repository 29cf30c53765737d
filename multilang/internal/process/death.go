package process

import (
	"errors"
	"fmt"
	"time"
)

// A Death says how a process ended.
type Death struct {
	How       string // Completes "the process …".
	Command   Command
	Stderr    string
	Signalled bool // By someone other than the host.
}

func (d *Death) Error() string { return d.How + "\n" + d.Evidence() }

// Evidence gives the command and its last output.
func (d *Death) Evidence() string {
	if d.Stderr == "" {
		return fmt.Sprintf("command: %s\nlast stderr: (nothing)", d.Command)
	}
	return fmt.Sprintf("command: %s\nlast stderr:\n%s", d.Command, d.Stderr)
}

// A Hang is a process's silence going on too long.
type Hang struct{ error }

// Hangf returns a Hang whose text completes "the process …".
func Hangf(format string, args ...any) error { return Hang{fmt.Errorf(format, args...)} }

// A Violation is a process breaking its protocol.
type Violation struct{ error }

// Violationf returns a Violation.
func Violationf(format string, args ...any) error { return Violation{fmt.Errorf(format, args...)} }

// Bury ends a process that cannot go on because of cause, and says what became of it.
func (p *Process) Bury(cause error) *Death {
	d := &Death{Command: p.command}
	switch {
	case errors.As(cause, new(Hang)):
		p.Terminate()
		d.How = fmt.Sprintf("%v (topology.subprocess.timeout.secs), and %s", cause, p.Status())
	case errors.As(cause, new(Violation)):
		p.End(0)
		d.How = fmt.Sprintf("broke the protocol (%v), and %s", cause, p.Status())
	default: // Its output ended, so it is on its way out.
		p.End(time.Second)
		d.How, d.Signalled = p.Status(), p.Signalled()
	}
	d.Stderr = p.Stderr.Last()
	return d
}
