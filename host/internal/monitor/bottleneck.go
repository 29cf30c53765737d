package monitor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/unstable/api"
)

// Shares of a task's time.
const (
	saturated = 0.85 // At work for this much, it has no more to give.
	busy      = 0.5  // This much is enough, if others wait for it.
	heldUp    = 0.3  // Waiting for this much, it is limited by something else.
)

// A load is how a component's tasks have spent their time.
type load struct {
	*engine.Observed
	busiest int
	// work is the busiest task's share, and othersWork the mean of the rest. blocked is the busiest task's too.
	work, othersWork, blocked float64
	mostBlocked, stalled      float64 // The highest of any task.
	storedBytes               int64
	waitingFor                string
}

func (s span) load(c int) load {
	l := load{Observed: &s.end.Components[c]}
	all := 0.0
	for i, task := range l.Tasks {
		work := s.capacity(c, i)
		if l.Node.IsSpout { // Its subprocess may only be waiting for input, unless that takes CPU time.
			work = max(work, min(s.cores(c, i), s.share(c, i, meter.InChild)))
		}
		if all += work; work > l.work || i == 0 {
			l.busiest, l.work, l.blocked = i, work, s.share(c, i, meter.Blocked)
		}
		l.mostBlocked, l.stalled = max(l.mostBlocked, s.share(c, i, meter.Blocked)), max(l.stalled, s.share(c, i, meter.Stalled))
		l.storedBytes += s.counts(c, i)[meter.StoredBytes]
		if task.WaitingFor != "" {
			l.waitingFor, _, _ = strings.Cut(task.WaitingFor, "\n")
		}
	}
	l.othersWork = per(all-l.work, float64(len(l.Tasks)-1))
	return l
}

func (s span) cores(c, index int) float64 {
	cores, _ := s.usage(func(u *used) process { return u.task(c, index) })
	return cores
}

// bottleneck returns what has limited the topology's rate during a span, or nil if it keeps up with its input.
func bottleneck(s span) *api.Bottleneck {
	if s.seconds() < samplePeriod.Seconds() {
		return nil
	}
	loads := make([]load, len(s.end.Components))
	for c := range loads {
		loads[c] = s.load(c)
	}
	for _, find := range []func([]load) (*load, string){waitingBolt, slowBolt, slowStore, slowSpout} {
		if l, reason := find(loads); l != nil {
			return &api.Bottleneck{Component: l.Node.Name, Reason: reason}
		}
	}
	return nil
}

func waitingBolt(loads []load) (*load, string) {
	for i, l := range loads {
		if !l.Node.IsSpout && l.waitingFor != "" {
			return &loads[i], "it is waiting: " + l.waitingFor
		}
	}
	return nil, ""
}

func slowBolt(loads []load) (slowest *load, reason string) {
	for i, l := range loads {
		keepsWaiting := l.work >= busy && blockedSender(loads, &l) != nil
		if !l.Node.IsSpout && l.blocked < heldUp && (l.work >= saturated || keepsWaiting) && (slowest == nil || l.work > slowest.work) {
			slowest = &loads[i]
		}
	}
	if slowest == nil {
		return nil, ""
	}
	switch work := percent(slowest.work); {
	case len(slowest.Tasks) == 1:
		reason = fmt.Sprintf("it is at work %s of the time", work)
	case slowest.othersWork < slowest.work/2:
		reason = fmt.Sprintf("its load is uneven: task %d is at work %s of the time, against %s for the rest", slowest.busiest, work, percent(slowest.othersWork))
	default:
		reason = fmt.Sprintf("its %d tasks are at work up to %s of the time", len(slowest.Tasks), work)
	}
	if sender := blockedSender(loads, slowest); sender != nil {
		reason += fmt.Sprintf(", and %q waits for room %s of the time", sender.Node.Name, percent(sender.mostBlocked))
	}
	return slowest, reason
}

// blockedSender returns one of a bolt's producers that is held up by its receivers, or nil.
func blockedSender(loads []load, bolt *load) *load {
	for _, input := range bolt.Node.Inputs {
		if i := slices.IndexFunc(loads, func(l load) bool { return l.Node.Name == input.From }); loads[i].mostBlocked >= heldUp {
			return &loads[i]
		}
	}
	return nil
}

func slowStore(loads []load) (*load, string) {
	largest, stalled := &loads[0], 0.0
	for i, l := range loads {
		if stalled = max(stalled, l.stalled); l.storedBytes > largest.storedBytes {
			largest = &loads[i]
		}
	}
	if stalled < heldUp || largest.storedBytes == 0 {
		return nil, ""
	}
	return largest, fmt.Sprintf("it writes the most, and the spouts wait %s of the time for checkpoints to be stored", percent(stalled))
}

func slowSpout(loads []load) (*load, string) {
	for i, l := range loads {
		if l.Node.IsSpout && l.work >= saturated && l.blocked < heldUp {
			return &loads[i], fmt.Sprintf("it is at work %s of the time, and the bolts keep up with it", percent(l.work))
		}
	}
	return nil, ""
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
