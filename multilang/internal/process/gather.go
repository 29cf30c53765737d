package process

import (
	"errors"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Gatherer reads an Output, and can let small writes gather first. For that it has to take the pipe
// out of Go's poller, which wakes a thread at every write, at the writer's cost, even if nobody is reading.
type Gatherer struct {
	fd      int                    // It does not block, and is not in the poller.
	watched atomic.Pointer[Output] // A copy that is, or nil.
	exited  chan struct{}
}

// Gather takes the output over.
func (o *Output) Gather() (*Gatherer, error) {
	g := &Gatherer{exited: o.exited}
	raw, err := o.SyscallConn()
	if err != nil {
		return nil, err
	}
	var copyErr error
	if err := raw.Control(func(fd uintptr) { g.fd, copyErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); err != nil || copyErr != nil {
		return nil, errors.Join(err, copyErr)
	}
	g.watched.Store(o)
	go func() {
		<-g.exited
		if watched := g.watched.Load(); watched != nil {
			watched.limitWait()
		}
	}()
	return g, nil
}

// Read returns as soon as there is anything.
func (g *Gatherer) Read(buffer []byte) (int, error) {
	if g.watched.Load() == nil {
		fd, err := unix.FcntlInt(uintptr(g.fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return 0, err
		}
		g.watched.Store(&Output{os.NewFile(uintptr(fd), "stdout"), g.exited})
	}
	return g.watched.Load().Read(buffer)
}

// ReadAfter is Read after a wait.
func (g *Gatherer) ReadAfter(wait time.Duration, buffer []byte) (int, error) {
	g.unwatch()
	time.Sleep(wait)
	if n, _ := syscall.Read(g.fd, buffer); n > 0 {
		return n, nil
	}
	return g.Read(buffer) // It meets the end, or any fault, again.
}

func (g *Gatherer) unwatch() {
	if watched := g.watched.Swap(nil); watched != nil {
		_ = watched.Close() // A pipe holds nothing that closing could lose.
	}
}

// Close must not be called during a read.
func (g *Gatherer) Close() error {
	g.unwatch()
	return syscall.Close(g.fd)
}
