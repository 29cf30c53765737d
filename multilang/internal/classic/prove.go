package classic

import (
	"cmp"
	"context"
	"fmt"

	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// prove waits until the process has got through its own start-up, so that a
// rebalance does not replace a bolt that works with one that cannot start.
func (b *bolt) prove(ctx context.Context) error {
	timeout := b.settings.ProcessTimeout
	limited, cancel := context.WithTimeoutCause(ctx, timeout, process.Hangf("gave no answer for %s", timeout))
	defer cancel()
	for b.feed(b.task.Now()); ; {
		m, err := b.conn.Await(limited)
		switch {
		case err != nil:
			return cmp.Or(context.Cause(ctx), fmt.Errorf("it cannot start: the process %w", b.bury(err)))
		case m.Command == wire.Emit || m.Command == wire.Sync && !b.afterError:
			b.conn.PutBack(m)
			return nil
		case m.Command != wire.Sync:
			b.note(&m)
		}
		b.afterError = m.Command == wire.Error
	}
}
