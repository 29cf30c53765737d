package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A victim is one run under --once, whose processes a test kills at seeded moments.
type victim struct {
	project
	rng     *rand.Rand
	host    *os.Process
	stderr  bytes.Buffer
	ended   chan error
	stalled bool
}

func startVictim(p project, rng *rand.Rand, args ...string) *victim {
	v := &victim{project: p, rng: rng, ended: make(chan error, 1)}
	cmd := p.command(append([]string{"run", "--once"}, args...)...)
	cmd.Stderr = &v.stderr
	must(p.T, cmd.Start())
	v.host = cmd.Process
	go func() { v.ended <- cmd.Wait() }()
	return v
}

func (v *victim) running() bool { return len(v.ended) == 0 }

// await waits for progress, or for the end of the run.
func (v *victim) await(progress func() bool) {
	v.stalled = !eventually(func() bool { return !v.running() || progress() })
}

// linger lets the run go on for up to that many milliseconds.
func (v *victim) linger(most int) {
	time.Sleep(time.Duration(v.rng.IntN(most*1000)) * time.Microsecond)
}

func (v *victim) kill() { _ = v.host.Kill() } // It may have ended.

// killChild kills one of the host's children that match, and returns 1, or 0 if there is none.
func (v *victim) killChild(matches func(command string) bool) int {
	children := slices.DeleteFunc(liveProcesses(v.T), func(child process) bool {
		return child.parent != v.host.Pid || !matches(child.command)
	})
	if choice := v.rng.Int(); len(children) > 0 && syscall.Kill(children[choice%len(children)].pid, syscall.SIGKILL) == nil {
		return 1
	}
	return 0
}

// finished waits for the host, and reports whether it ended by itself, as it must with one of statuses.
func (v *victim) finished(statuses ...int) bool {
	const killed = -1
	status := exitStatus(<-v.ended)
	if v.stalled {
		v.Fatalf("the run makes no progress\n%s", &v.stderr)
	}
	if status != killed && !slices.Contains(statuses, status) || strings.Contains(v.stderr.String(), "DATA RACE") {
		v.Fatalf("exit status %d\n%s", status, &v.stderr)
	}
	return status != killed
}

// checkEnds fails the test if a process outlives its killed host.
func checkEnds(t *testing.T, pid int) {
	t.Helper()
	isIt := func(other process) bool { return other.pid == pid }
	if !eventually(func() bool { return !slices.ContainsFunc(liveProcesses(t), isIt) }) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		t.Errorf("process %d outlived the host", pid)
	}
}

type process struct {
	pid, parent int
	command     string
}

// liveProcesses leaves out zombies, which a container without an init never reaps.
func liveProcesses(t *testing.T) (processes []process) {
	t.Helper()
	listing, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args=").Output()
	if err != nil {
		skipWithout(t, "ps")
	}
	for line := range strings.Lines(string(listing)) {
		if words := strings.Fields(line); len(words) > 3 && words[2][0] != 'Z' {
			pid, _ := strconv.Atoi(words[0])
			parent, _ := strconv.Atoi(words[1])
			processes = append(processes, process{pid, parent, strings.Join(words[3:], " ")})
		}
	}
	return processes
}
