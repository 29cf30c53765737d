package engine

import "math"

// A finishing is actions of AfterFinish, and the number of the barrier that they came before.
type finishing struct {
	barrier int64
	actions []func()
}

func (t *task) AfterFinish(action func()) {
	t.afterFinish = append(t.afterFinish, action)
	t.engine.touch()
}

// finishedUpTo returns the last barrier before which the replayer has no unfinished tuple.
func (r *replayer) finishedUpTo() int64 {
	if r == nil {
		return math.MaxInt64
	} else if len(r.suspects)+r.arrived.Len() > 0 {
		return 0
	}
	oldest := int64(math.MaxInt64)
	for a := range r.running {
		oldest = min(oldest, a.after)
	}
	for i := range r.again {
		oldest = min(oldest, r.again[i].after)
	}
	return oldest
}

// finish follows a commit.
func (e *Engine) finish() {
	finished := int64(math.MaxInt64)
	for _, t := range e.tasks {
		finished = min(finished, t.finishedUpTo)
	}
	for ; len(e.finishings) > 0 && e.finishings[0].barrier <= finished; e.finishings = e.finishings[1:] {
		for _, action := range e.finishings[0].actions {
			action()
		}
	}
}
