// Package retry paces what is tried again.
//
// It decides only how long to pause. Which failures may pass, and when to give up, is for its caller to say.
package retry

import (
	"context"
	"errors"
	"time"
)

// A Backoff is pauses that double from First up to Longest.
type Backoff struct{ First, Longest time.Duration }

// Outage returns the Backoff for a server that is down.
func Outage() Backoff { return Backoff{50 * time.Millisecond, time.Second} }

// BadBolt returns the Backoff for a bolt whose tuples all fail.
func BadBolt() Backoff { return Backoff{time.Second, 30 * time.Second} }

// Every returns a Backoff whose pauses do not grow.
func Every(pause time.Duration) Backoff { return Backoff{pause, pause} }

// After returns the pause that follows so many failures in a row. None follows none.
func (b Backoff) After(failures int) time.Duration {
	if failures <= 0 {
		return 0
	} else if b.First > b.Longest>>(failures-1) {
		return b.Longest
	}
	return b.First << (failures - 1)
}

// While makes a call, and makes it again for as long as it fails with an error that may pass.
//
// If ctx is cancelled, that is the error. If its time runs out, the error is the
// last that it did not cut short, which says more than a deadline does.
func (b Backoff) While(ctx context.Context, mayPass func(error) bool, call func() error) error {
	var last error
	for failures := 1; ; failures++ {
		err := call()
		if err == nil || ctx.Err() == nil && !mayPass(err) {
			return err
		} else if ctx.Err() == nil || last == nil {
			last = err
		}
		if Sleep(ctx, b.After(failures)) == nil {
			continue
		} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return last
		}
		return context.Cause(ctx)
	}
}

// For narrows the mayPass of While to the errors that come within patience from now. Unlike a deadline, it cuts no call short.
func For(patience time.Duration, mayPass func(error) bool) func(error) bool {
	began := time.Now()
	return func(err error) bool { return mayPass(err) && time.Since(began) < patience }
}

// Sleep pauses, or returns the cause for which ctx has ended.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
