// Package lifetime ties a context to a second parent.
package lifetime

import "context"

// Within returns a context that also ends, for the same cause, when other does.
func Within(ctx, other context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	forget := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func(cause error) {
		forget()
		cancel(cause)
	}
}
