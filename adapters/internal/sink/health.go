package sink

import (
	"context"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/topohost/topohost/host/unstable/halting"
)

// A health turns a failure of the ledger's disk into an error of every write, now and later.
type health struct {
	folder string
	ctx    context.Context // It ends with the failure.
	end    context.CancelCauseFunc
}

func newHealth(folder string) *health {
	ctx, end := context.WithCancelCause(context.Background())
	return &health{folder, ctx, end}
}

func (h *health) watch(options *pebble.Options, disk vfs.FS) {
	options.Logger, options.FS = h, halting.Wrap(h.ctx, disk, h.fail)
	options.EventListener = &pebble.EventListener{BackgroundError: func(err error) { h.Fatalf("%w", err) }}
}

func (h *health) fail(cause error) {
	h.end(fmt.Errorf("cannot keep its records in %s: %w", h.folder, cause))
}

// write waits for operation, unless there is a failure.
func (h *health) write(operation func() error) error {
	done := make(chan struct{})
	if h.ctx.Err() == nil {
		go func() {
			defer close(done)
			if err := operation(); err != nil {
				h.fail(err)
			}
		}()
	}
	select {
	case <-done:
	case <-h.ctx.Done():
	}
	return context.Cause(h.ctx)
}

func (*health) Infof(string, ...any)  {}
func (*health) Errorf(string, ...any) {} // What matters also comes as a BackgroundError.

// Fatalf must not return.
func (h *health) Fatalf(format string, args ...any) {
	h.fail(fmt.Errorf(format, args...))
	select {}
}
