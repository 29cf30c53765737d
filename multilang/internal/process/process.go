// Package process starts a subprocess that cannot outlive the host, and remembers its last words.
//
// Each process shares a process group with a keeper: a shell that waits on a pipe
// from the host and kills the group when the pipe closes. That also covers a host
// ended by SIGKILL and the process's own children, on every Unix. Being outside the
// terminal's group, neither sees Ctrl-C, so the host can drain them.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Process is running until Exited is closed.
type Process struct {
	Stdin  *os.File
	Stdout *Output
	Stderr *Stderr
	Exited chan struct{}

	command Command
	cmd     *exec.Cmd
	leash   *os.File // Closing it makes the keeper kill the group.
}

// Start runs c.
func Start(c Command) (_ *Process, err error) {
	program, err := c.Program()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Args[0], err)
	}
	var ours, theirs []*os.File
	defer func() {
		if closeAll(theirs); err != nil {
			closeAll(ours)
		}
	}()
	// The leash and stdin lead away from the host; stdout and stderr lead to it.
	for i := range 4 {
		host, child, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		if i < 2 {
			host, child = child, host
		}
		ours, theirs = append(ours, host), append(theirs, child)
	}
	widen(theirs[1])
	widen(theirs[2])

	keeper := exec.Command("/bin/sh", "-c", "read _; kill -s KILL 0", "topohost-keeper")
	keeper.Stdin, keeper.SysProcAttr = theirs[0], &syscall.SysProcAttr{Setpgid: true}
	if err := keeper.Start(); err != nil {
		return nil, err
	}
	cmd := exec.Command(program, c.Args[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = append(cmd.Environ(), c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[1], theirs[2], theirs[3]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: keeper.Process.Pid}
	if err := cmd.Start(); err != nil {
		killGroup(keeper)
		return nil, err
	}

	p := &Process{Stdin: ours[1], Exited: make(chan struct{}), command: c, cmd: cmd, leash: ours[0]}
	p.Stdout = &Output{ours[2], p.Exited}
	stderr := &Output{ours[3], p.Exited}
	p.Stderr = newStderr(stderr)
	go func() {
		_ = cmd.Wait() // Status reads the outcome.
		killGroup(keeper)
		closeAll([]*os.File{p.leash, p.Stdin})
		close(p.Exited)
		p.Stdout.limitWait()
		stderr.limitWait()
	}()
	return p, nil
}

// killGroup is safe from reuse of the group's number, which the keeper holds until it is waited for.
func killGroup(keeper *exec.Cmd) {
	_ = syscall.Kill(-keeper.Process.Pid, syscall.SIGKILL)
	_ = keeper.Wait()
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // A pipe holds nothing that closing could lose.
	}
}

// End waits up to grace for the process to exit, and then kills it.
func (p *Process) End(grace time.Duration) {
	select {
	case <-p.Exited:
	case <-time.After(grace):
		_ = p.cmd.Process.Kill() // It fails only if the process has just exited.
		<-p.Exited
	}
	<-p.Stderr.ended
}

// Terminate is End after SIGTERM, which lets a hung process say where it was.
func (p *Process) Terminate() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	p.End(500 * time.Millisecond)
}

// Signalled reports whether an ended process was killed by a signal.
func (p *Process) Signalled() bool { return p.cmd.ProcessState.ExitCode() < 0 }

// ExitCode returns the status of an ended process, or -1 if it was killed by a signal.
func (p *Process) ExitCode() int { return p.cmd.ProcessState.ExitCode() }

// Status says how an ended process ended.
func (p *Process) Status() string {
	if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return fmt.Sprintf("was killed by signal %d (%s)", status.Signal(), unix.SignalName(status.Signal()))
	}
	return fmt.Sprintf("exited with status %d", p.cmd.ProcessState.ExitCode())
}
