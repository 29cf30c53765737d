package retry_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topohost/topohost/host/unstable/retry"
)

func TestPausesDoubleUpToTheLongest(t *testing.T) {
	for failures, want := range map[int]time.Duration{
		0: 0, 1: 50 * time.Millisecond, 2: 100 * time.Millisecond, 5: 800 * time.Millisecond, 6: time.Second, 1000: time.Second,
	} {
		if got := retry.Outage().After(failures); got != want {
			t.Errorf("after %d failures the pause is %s, not %s", failures, got, want)
		}
	}
}

func TestWhileEndsWithTheErrorThatSaysMost(t *testing.T) {
	down, refused, stopped := errors.New("down"), errors.New("refused"), errors.New("stopped")
	type step func(ctx context.Context, stop func(error)) error
	give := func(err error) step { return func(context.Context, func(error)) error { return err } }
	hang := func(ctx context.Context, _ func(error)) error { <-ctx.Done(); return ctx.Err() }
	stop := func(_ context.Context, stop func(error)) error { stop(stopped); return down }
	for name, c := range map[string]struct {
		steps []step
		want  error
		took  time.Duration
	}{
		"success":              {[]step{give(down), give(down), give(nil)}, nil, 3 * time.Second},
		"a lasting error":      {[]step{give(down), give(refused)}, refused, time.Second},
		"a deadline in a call": {[]step{give(down), hang}, down, 5 * time.Second},
		"a deadline at once":   {[]step{hang}, context.DeadlineExceeded, 5 * time.Second},
		"a deadline between":   {[]step{give(down), give(down), give(down)}, down, 5 * time.Second},
		"a cancellation":       {[]step{give(down), stop}, stopped, time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			ctx, release := context.WithTimeout(ctx, 5*time.Second)
			defer release()
			began, calls := time.Now(), 0
			err := retry.Backoff{First: time.Second, Longest: time.Minute}.While(ctx, func(err error) bool { return errors.Is(err, down) }, func() error {
				calls++
				return c.steps[calls-1](ctx, cancel)
			})
			if !errors.Is(err, c.want) || calls != len(c.steps) || time.Since(began) != c.took {
				t.Errorf("%s: got %v after %d calls and %s", name, err, calls, time.Since(began))
			}
		})
	}
}

func TestPatienceEndsWithTheLastError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy, began := errors.New("busy"), time.Now()
		mayPass := retry.For(3*time.Second, func(err error) bool { return errors.Is(err, busy) })
		if mayPass(errors.New("refused")) {
			t.Error("a lasting error may pass")
		}
		err := retry.Every(time.Second).While(t.Context(), mayPass, func() error { return busy })
		if !errors.Is(err, busy) || time.Since(began) != 3*time.Second {
			t.Errorf("got %v after %s", err, time.Since(began))
		}
	})
}
