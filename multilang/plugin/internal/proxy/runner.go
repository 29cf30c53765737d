package proxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/topohost/topohost/multilang/internal/process"
)

// handshakeLine is how a program made with go-plugin says where it listens. Other text can come before it.
var handshakeLine = regexp.MustCompile(`\d\|(\d+)\|(?:unix|tcp)\|.*`)

var errNoHandshake = errors.New("it did not answer as a plugin does")

// A runner is go-plugin's runner.Runner for a process.Process, which cannot outlive the host.
type runner struct {
	command process.Command
	abort   context.Context // Kills the process, until started is called.
	started func() bool

	process   *process.Process
	socketDir string
	handshake string
	version   string
	printed   []string // The last lines before the handshake.
}

// Start returns after the handshake, which go-plugin would want to be the first thing printed.
func (r *runner) Start(context.Context) (err error) {
	if r.process, err = process.Start(r.command); err != nil {
		return err
	}
	_ = r.process.Stdin.Close() // A program that is no plugin may be waiting for input.
	r.started = context.AfterFunc(r.abort, func() { r.process.End(0) })

	const mostBytes, keptLines, longestLine = 1 << 20, 10, 500
	for lines := bufio.NewReader(io.LimitReader(r.process.Stdout, mostBytes)); r.handshake == "" && err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		if match := handshakeLine.FindStringSubmatch(line); match != nil {
			r.handshake, r.version, line = match[0], match[1], line[:strings.Index(line, match[0])]
		}
		if line = strings.TrimSpace(line[:min(len(line), longestLine)]); line != "" {
			r.printed = append(r.printed[max(0, len(r.printed)+1-keptLines):], strings.ToValidUTF8(line, "\uFFFD"))
		}
	}
	if r.handshake == "" {
		_ = r.process.Stdout.Close()
		return errNoHandshake
	}
	go func() { // The plugin now prints to standard error, but a program that wraps it may not.
		defer r.process.Stdout.Close()
		_, _ = io.Copy(io.Discard, r.process.Stdout)
	}()
	return nil
}

// explain adds what the process printed before its handshake to its last words.
func (r *runner) explain(d *process.Death) {
	d.Stderr = strings.TrimSpace(strings.Join(slices.Concat(r.printed, []string{d.Stderr}), "\n"))
}

// removeSocket is called as soon as there is a connection, so that a host that is killed leaves no files.
func (r *runner) removeSocket() { _ = os.RemoveAll(r.socketDir) }

func (r *runner) Wait(context.Context) error {
	<-r.process.Exited
	return nil
}

func (r *runner) Kill(context.Context) error {
	if r.process != nil {
		r.process.End(0)
	}
	return nil
}

func (r *runner) Stdout() io.ReadCloser         { return io.NopCloser(strings.NewReader(r.handshake)) }
func (*runner) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (r *runner) Name() string                  { return r.command.Args[0] }
func (r *runner) ID() string                    { return r.command.String() }
func (*runner) Diagnose(context.Context) string { return "" }

func (*runner) PluginToHost(network, address string) (string, string, error) {
	if network != "unix" {
		return "", "", errNoHandshake
	}
	return network, address, nil
}

func (*runner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// socketParent returns a folder whose path leaves room for a socket's, which has about 100 bytes.
func socketParent() string {
	const longest = 60
	if info, err := os.Stat(os.TempDir()); err == nil && info.IsDir() && len(os.TempDir()) <= longest && os.TempDir()[0] == '/' {
		return os.TempDir()
	}
	return "/tmp"
}
