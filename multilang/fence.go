package multilang

// A fence lets an async bolt start on the tuples that follow a barrier while a slow call holds
// that up. Nothing of theirs takes effect until it is lifted, so the checkpoint is as exact as ever.
type fence struct {
	isUp   bool
	beyond int   // The steps that have been added since it went up.
	kept   []job // Those jobs that must not be sent yet, because that would make dead letters.
}

// Fence is for capability.Forerunner. A bolt that goes by time acts on a tuple as it arrives, so it cannot run ahead.
func (b *bolt) Fence() bool {
	b.fence.isUp = b.opening.Concurrency > 1 && b.timed == nil
	return b.fence.isUp
}

// Unfence is for capability.Forerunner.
func (b *bolt) Unfence() {
	b.jobs, b.fence = append(b.jobs, b.fence.kept...), fence{}
	b.task.Wake()
}

// addBeyondFence is add while the fence is up.
func (b *bolt) addBeyondFence(j job) {
	b.fence.beyond += j.steps()
	if b.child != nil && b.fence.kept == nil {
		if f, err := b.bindings[j.in.Input].encode(b.child.codec, &j.in); err == nil {
			f.release()
			b.add(j)
			return
		}
	}
	b.fence.kept, b.steps = append(b.fence.kept, j), b.steps+j.steps()
}

// isAtFence reports whether the child's next steps have to wait.
func (b *bolt) isAtFence() bool { return b.fence.isUp && b.steps == b.fence.beyond }
