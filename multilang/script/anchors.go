package script

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
)

// anchors ties a batch's output to all of its input, where that is tracked. The output
// has one tree of its own, whose outcome settles one edge in each input's tree.
// Anchoring each output to each input would cost their product.
type anchors struct {
	task     component.Task
	settings *component.Settings
	acker    *acker.Acker
	emitting acker.Edge // Keeps the newest tree open until all its tuples are on their way.
}

func newAnchors(plan *component.Plan, task component.Task) anchors {
	return anchors{task: task, settings: &plan.Settings, acker: acker.New(task.Wake)}
}

// origin returns the origin of what the program made of parcels. Call release once that has been sent.
func (a *anchors) origin(parcels []parcel) tuple.Origin {
	first := parcels[0].in.Origin(0)
	if len(parcels) == 1 && parcels[0].len() == 1 {
		return first
	} else if first.Tree == nil {
		return tuple.Origin{}
	}
	var trees []*acker.Tree
	for _, p := range parcels {
		for row := range p.len() {
			trees = append(trees, p.in.Origin(row).Tree)
		}
	}
	inputs := acker.Join(trees)
	if !inputs.Waiting() {
		return tuple.Origin{Tree: acker.Unanchored}
	}
	a.emitting = a.acker.Start(1, a.settings.TreeDeadline(a.task.Now()), inputs.Open()).Tree(0).Open()
	return tuple.Origin{Tree: a.emitting.Tree}
}

func (a *anchors) release() {
	a.emitting.Ack()
	a.emitting = acker.Edge{}
}

// collect passes on the outcomes of the trees that have ended.
func (a *anchors) collect() {
	if a.acker.Pending() == 0 {
		return
	}
	for _, outcome := range a.acker.Collect(a.task.Now()) {
		if inputs := outcome.Group.Label.(acker.Edge); outcome.Failure == nil {
			inputs.Ack()
		} else {
			inputs.Fail(outcome.Failure)
		}
	}
}

// alikeInTracking returns how many of the first tuples are all in trees, or all in none. A
// batch must not mix them: if its output failed, only those in trees would be replayed.
func alikeInTracking(parcels []parcel) (rows int) {
	tracked := parcels[0].in.Origin(0).Tree != nil
	for _, p := range parcels {
		if !tracked && !p.in.Tracked() {
			rows += p.len()
			continue
		}
		for row := range p.len() {
			if (p.in.Origin(row).Tree != nil) != tracked {
				return rows
			}
			rows++
		}
	}
	return rows
}
