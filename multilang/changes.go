package multilang

import (
	"bytes"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/bytemap"
)

const mostUnstoredBytes = 16 << 20

// A changeLog holds the states that steps have left, until they must be in the store. Finding a
// key there costs more than the rest of a step, and only each key's last state has to go.
type changeLog struct {
	changes []change
	values  []byte
	bytes   int       // Of those, and of the steps that the child keeps with them.
	due     time.Time // When they are stored, even if the bolt is still busy.
	seen    []bool    // By slot.

	// Some keys and their last states, which are stored together.
	lastKeys   bytemap.Group
	lastValues [bytemap.GroupSize][]byte
}

type change struct {
	slot             int32
	start, stepBytes uint32
}

func (l *changeLog) add(slot int32, s *keyedStep) {
	const changeBytes = 12
	l.changes = append(l.changes, change{slot, uint32(len(l.values)), uint32(len(s.step))})
	l.values, l.bytes = s.appendTo(l.values), l.bytes+changeBytes+len(s.state)+len(s.step)
}

// storeIfDue empties the log if a checkpoint could come, which is only when no step is owed before it, or if it is large or old.
func (b *bolt) storeIfDue() error {
	if len(b.log.changes) == 0 || b.steps > b.fence.beyond && b.log.bytes < min(mostUnstoredBytes, b.cacheBytes()) && b.task.Now().Before(b.log.due) {
		return nil
	}
	return b.storeChanges()
}

// storeChanges empties the log. It must be called before a key is loaded for the second time.
func (b *bolt) storeChanges() error {
	l, end := &b.log, uint32(len(b.log.values))
	l.seen = append(l.seen, make([]bool, max(0, b.cache.len()-len(l.seen)))...)
	for _, c := range slices.Backward(l.changes) {
		if value := l.values[c.start:end]; !l.seen[c.slot] {
			l.seen[c.slot] = true
			b.cache.weigh(c.slot, len(value)+int(c.stepBytes))
			if l.lastValues[l.lastKeys.Len()] = value; l.lastKeys.Add(b.cache.keyOf(c.slot)) {
				if err := l.storeLast(b.task); err != nil {
					return err
				}
			}
		}
		end = c.start
	}
	for _, c := range l.changes {
		l.seen[c.slot] = false
	}
	l.changes, l.values, l.bytes, l.due = l.changes[:0], l.values[:0], 0, b.task.Now().Add(b.plan.Settings.CheckpointInterval)
	return l.storeLast(b.task)
}

func (l *changeLog) storeLast(task component.Task) (err error) {
	l.lastKeys.WarmIn(task.State())
	for i := 0; i < l.lastKeys.Len() && err == nil; i++ {
		err = store(task, l.lastKeys.Key(i), l.lastValues[i])
	}
	l.lastKeys.Reset()
	return err
}

// store sets a key's value for good, unless it has that value.
func store(task component.Task, key, value []byte) error {
	stored, err := task.State().Get(key)
	if err == nil && !bytes.Equal(value, stored) {
		task.Begin()
		err = task.State().Set(key, value)
	}
	if err != nil {
		return fatalError{err}
	}
	return nil
}
