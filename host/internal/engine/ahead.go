package engine

import "context"

// mayRunAhead reports whether the tuples after b could be started without changing what the checkpoint stores.
func (l *boltLoop) mayRunAhead(b *barrier) bool {
	return l.backlog.Steps > 0 && !b.ending && !b.final && l.replayer == nil && l.timers == nil && !l.node.InCycle
}

// runAhead is drain for a capability.Forerunner, which is meanwhile given what follows the
// barrier. That is never another barrier, because none is sent until this one has been passed.
func (l *boltLoop) runAhead(ctx context.Context) (err error) {
	for beyond := 0; l.backlog.Steps > beyond && err == nil; {
		if l.backlog.Full {
			err = l.await(ctx)
		} else if it, ok := l.inbox.pop(false); ok {
			beyond += it.batch.Len()
			err = l.process(ctx, it.batch)
		} else {
			err = l.await(ctx)
		}
	}
	return err
}
