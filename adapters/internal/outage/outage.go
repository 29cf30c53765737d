// Package outage lets a bolt wait for a server that is down.
package outage

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/topohost/topohost/host/component"
)

// Persist makes a call until it returns anything but component.Unavailable, or the run gives up. Meanwhile the task says what it waits for.
func Persist(ctx context.Context, task component.Task, call func() error) error {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := call()
		if !errors.As(err, new(component.Unavailable)) {
			return cmp.Or(err, task.Waiting(nil))
		}
		if err = cmp.Or(context.Cause(ctx), task.Waiting(err)); err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}
