package carry

import (
	"context"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/capability"
)

// IsFull reports whether a bolt that makes many tuples from one should Send before it makes more.
func IsFull(out *tuple.Builder) bool {
	const mostBytes, mostTuples = 128 << 10, 8192 // About what a receiver takes at once, and what stays in the cache till then.
	return out.EncodedSize() > mostBytes || out.Len() > mostTuples
}

// Send moves on what has been emitted, waiting while the receivers are full. It cannot be undone.
func Send(ctx context.Context, task component.Task) error {
	_, err := task.(capability.Sender).Send(ctx)
	return err
}

// Steps is component.Steps for a bolt whose first stream may be far larger than its input.
func Steps(ctx context.Context, task component.Task, in *tuple.Batch, step func(out *tuple.Builder, row int) error) error {
	for row := range in.Len() {
		out := task.Output(0)
		task.Begin()
		if err := step(out, row); err != nil {
			task.Undo()
			task.Reject(component.Letter{In: in.Slice(row, row+1), Cause: err.Error()})
		} else if IsFull(out) {
			if err := Send(ctx, task); err != nil {
				return err
			}
		}
	}
	return nil
}
