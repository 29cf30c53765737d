package engine

import (
	"testing"

	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/topology"
)

func TestSpoutsPauseWhileTheTopicsHoldMoreThan128MiBForEachHost(t *testing.T) {
	const mib = 1 << 20
	e := &Engine{topology: new(topology.Topology)}
	e.topology.Settings.CheckpointBytes = mib
	e.shared = &sharing{engine: e, inlets: []*inlet{{name: "words"}, {name: "counts"}}}
	spout, reader := &task{engine: e, wake: newSignal()}, &task{engine: e, wake: newSignal(), inlet: e.shared.inlets[0]}
	e.spouts = []*task{spout, reader}

	for _, step := range []struct {
		what        string
		hosts       int
		sent, taken int64 // Of one edge, in the first partition. The other edge has 100 MiB in the second.
		held, woken bool
	}{
		{"at the limit", 1, 28 * mib, 0, false, false},
		{"a byte over it", 1, 28*mib + 1, 0, true, true},
		{"further over it", 1, 156 * mib, 0, true, false},
		{"with a second host", 2, 156 * mib, 0, false, true},
		{"over the limit of two", 2, 157 * mib, 0, true, true},
		{"once enough is taken", 2, 157 * mib, mib, false, true},
	} {
		e.shared.throttle(cluster.Board{
			{Taken: map[string]cluster.Position{"words": {Bytes: step.taken}}},
			{Sent: map[string][]cluster.Position{"words": {{Bytes: step.sent}, {}}, "counts": {{}, {Bytes: 100 * mib}}}},
		}, step.hosts)
		woken := len(spout.wake) > 0
		if woken {
			<-spout.wake
		}
		if spout.heldBack() != step.held || woken != step.woken {
			t.Errorf("%s, the spout is held back: %v, and woken: %v", step.what, spout.heldBack(), woken)
		}
		if reader.heldBack() {
			t.Errorf("%s, the inlet that would empty the topic is held back", step.what)
		}
	}

	e.shared.congested.Store(true)
	if e.stopping.Store(true); spout.heldBack() {
		t.Error("a spout is kept from seeing that the run is stopping")
	}
}
