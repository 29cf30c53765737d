// Package guest is a plugin's side: it makes the host's calls on a component, and records what each one does.
package guest

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// stderr stays the process's own when go-plugin replaces os.Stderr.
var stderr = os.Stderr

// Serve is plugin.Serve.
func Serve(create func() component.Definition) {
	if os.Getenv(wire.Handshake.MagicCookieKey) != wire.Handshake.MagicCookieValue {
		name := filepath.Base(os.Args[0])
		exit(2, "%s is a topohost plugin, which only a host can run. Name it in a topology, as {\"plugin\": \"./%[1]s\"}.", name)
	}
	stdout := os.Stdout
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: wire.Handshake, GRPCServer: wire.NewServer,
		Logger: hclog.New(&hclog.LoggerOptions{Output: stderr, Level: hclog.Error, DisableTime: true}),
		Plugins: wire.Plugins(func(stream grpc.ServerStream) error {
			// go-plugin would send what is printed over gRPC, and lose the last words of a process that dies.
			os.Stdout, os.Stderr = stdout, stderr
			if err := unix.Dup2(unix.Stderr, unix.Stdout); err != nil {
				return err
			}
			go reportHang()
			newSession(create, stream).serve()
			return nil
		}),
	})
}

func exit(status int, format string, args ...any) {
	fmt.Fprintf(stderr, format+"\n", args...)
	os.Exit(status)
}

// reportPanic keeps a panic short enough for the host, which quotes only the last lines printed.
func reportPanic() {
	if cause := recover(); cause != nil {
		_, frames, _ := strings.Cut(string(debug.Stack()), "\npanic(")
		exit(2, "panic: %v\n%s", cause, componentFrames(frames, 2))
	}
}

// reportHang says where the component is when the host gives up on it, which it does with SIGTERM.
func reportHang() {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	<-terminated
	stacks := make([]byte, 4<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, performFrame) {
			fmt.Fprintf(stderr, "it was in:\n%s\n", componentFrames(stack, 1))
		}
	}
	signal.Reset(syscall.SIGTERM)
	_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // If that fails, the host's SIGKILL follows.
}

const performFrame = "/guest.(*session).perform("

// componentFrames returns the innermost frames of a stack, after its first skip lines and above the session's own.
func componentFrames(stack string, skip int) string {
	const mostLines = 20
	above, _, _ := strings.Cut(stack, performFrame)
	lines := strings.Split(above, "\n")
	lines = lines[min(skip, len(lines)-1) : len(lines)-1]
	return strings.Join(lines[:min(len(lines), mostLines)], "\n")
}
