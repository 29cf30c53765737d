// Package outage lets a component wait for a server that is down.
package outage

import (
	"cmp"
	"context"
	"errors"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/retry"
)

// Is reports whether err is that of something which may come back.
func Is(err error) bool { return err != nil && errors.As(err, new(component.Unavailable)) }

// Persist makes a call until it returns anything but component.Unavailable, or the run gives up. Meanwhile the task says what it waits for.
func Persist(ctx context.Context, task component.Task, call func() error) error {
	for failures := 1; ; failures++ {
		err := call()
		if !Is(err) {
			return cmp.Or(err, task.Waiting(nil))
		} else if err = cmp.Or(context.Cause(ctx), task.Waiting(err)); err != nil {
			return err
		} else if err = retry.Sleep(ctx, retry.Outage().After(failures)); err != nil {
			return err
		}
	}
}
