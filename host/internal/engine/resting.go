package engine

import (
	"context"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/capability"
)

// resting is how a spout stands while the topology is paused.
type resting struct {
	atRest  bool
	settled bool // A capability.Rester has said so.
	rested  bool // At some time since the last barrier.
}

// rest takes the place of next.
func (l *spoutLoop) rest(ctx context.Context) (err error) {
	began := !l.atRest
	l.atRest, l.rested = true, true
	rester, works := l.spout.(capability.Rester)
	if !works || !l.woken.Swap(false) && !began {
		return l.sleep(ctx)
	}
	if l.settled, err = rester.Rest(ctx); err != nil {
		return err
	}
	return l.flush(ctx)
}

// resume follows a rest, which does not count as waiting for the spout's source.
func (l *spoutLoop) resume() {
	l.atRest, l.settled, l.flow = false, false, component.More
	if !l.wait.since.IsZero() {
		l.wait.since = l.Now()
	}
	if l.node.followed {
		l.engine.touch() // Watermarks have stood still, and only a cut moves them.
	}
}

// reportRest adds to a spout's progress whether it has rested, and whether it waits for trees.
func (l *spoutLoop) reportRest(p progress) progress {
	_, works := l.spout.(capability.Rester)
	p.busy = works && !l.settled && l.flow != component.Done
	p.rested = l.rested || l.engine.paused() && l.flow != component.Done
	l.rested = l.atRest
	return p
}
