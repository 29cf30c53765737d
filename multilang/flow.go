package multilang

import "time"

// isFull reports whether the bolt wants no more tuples for now.
func (b *bolt) isFull() bool {
	switch {
	case b.gatherer != nil:
		return b.hasGathered()
	case b.opening.Concurrency > 0:
		return b.fence.kept != nil || b.isCrowded()
	}
	return len(b.jobs) >= framesInFlight
}

// maySend reports whether the child is to get the next job now.
func (b *bolt) maySend() bool {
	switch {
	case b.stale > 0 || b.sent == len(b.jobs):
		return false
	case b.sent == 0:
		return true
	case b.opening.Concurrency > 0:
		return b.sent < mostHeldJobs && !b.jobs[b.sent-1].isApart && !b.jobs[b.sent].isApart
	case b.gatherer != nil && !b.jobs[b.sent].isApart: // While the child is busy, waiting for more adds no delay.
		return b.sent == 1 && b.hasGathered()
	}
	return b.sent < framesInFlight
}

// wakeChild notes that a child with nothing to do is about to get a job.
func (b *bolt) wakeChild() {
	b.expect(0)
	if b.held = 0; b.gatherer != nil {
		b.gatherer.began, b.gatherer.done = time.Now(), 0
	}
}
