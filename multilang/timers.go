package multilang

import (
	"context"
	"fmt"
	"math"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// A timer can be moved by a step that is still in flight, so only the child knows whether it is due. The
// host tells it how far each row's key has got in time, and the child fires the timer first if it must.

// timeTuples gives each row of j its moment, and takes out those that are late or have no time.
func (b *bolt) timeTuples(j *job) {
	j.moments = make([]moment, j.in.Len())
	watermark, lateness := b.timed.Time(), b.plan.Timing.Lateness.Milliseconds()
	var removed []int
	for row := range j.moments {
		at, err := b.times.Read(b.timed, &j.in, row)
		if err == nil && (b.late == nil || at >= watermark) {
			j.moments[row] = moment{at, max(at-lateness, watermark)}
			continue
		} else if err == nil {
			err = b.late.Divert(b.timed, &j.in, row, at)
		}
		if removed = append(removed, row); err != nil {
			b.task.Reject(b.letter(j, row, failure{cause: err.Error()}))
		}
	}
	j.remove(removed)
}

// warnOfDisorder warns, once, of a tuple whose key's timers have already gone by a later one. It is not
// late, since the watermark has not got there, but a session would silently join the two.
func (b *bolt) warnOfDisorder(j *job, row int) {
	for len(b.cache.reached) < b.cache.len() {
		b.cache.reached = append(b.cache.reached, math.MinInt64)
	}
	reached, when := &b.cache.reached[j.slots[row]], j.moments[row]
	if when.at < *reached && !b.disordered {
		b.disordered = true
		b.task.Log().Warn(fmt.Sprintf("%s: its time, %s, is before that of an earlier tuple of its key. A function gets tuples as they arrive, "+
			`so its timers may be wrong. Give it the oldest first, with files named in that order, or allow for this with "lateness"`,
			j.in.Origin(row), eventtime.AppendLabel(nil, when.at)))
	}
	*reached = max(*reached, when.reached)
}

func (b *bolt) Fire(_ context.Context, due []component.Timer) error {
	var keys []tuple.Key
	for _, timer := range due {
		stored, err := b.task.State().Get(timer.Key)
		if err != nil {
			return err
		} else if parseRecord(stored).alarm == timer.At {
			keys = append(keys, timer.Key)
		}
	}
	j := b.timersJob(keys...)
	j.unsendable = len(due) - len(keys)
	b.add(j)
	return nil
}

// timersJob returns the job that brings the keys up to the present time.
func (b *bolt) timersJob(keys ...tuple.Key) job {
	j, rows, now := job{isTimers: true}, tuple.NewBuilder(len(b.plan.Key)), b.timed.Time()
	for _, key := range keys {
		for values := tuple.NewReader(key.Values()); values.Len() > 0; {
			rows.Value(values.Next())
		}
		rows.End(tuple.Origin{})
		j.moments = append(j.moments, moment{now, now})
	}
	j.in = rows.Take()
	j.in.Input = len(b.plan.Inputs)
	return j
}

// nextEvent returns when r's timer goes off, or else when it expires.
func (b *bolt) nextEvent(r record) int64 {
	if r.due != unset || r.touched == unset || b.expire == 0 {
		return r.due
	}
	return r.touched + b.expire.Milliseconds()
}

// arm makes sure that the engine wakes the bolt by r's next event, given the alarm that is set, and returns the alarm.
func (b *bolt) arm(key tuple.Key, r record, alarm int64) int64 {
	at := b.nextEvent(r)
	if at == unset {
		return unset
	} else if alarm <= at && alarm > b.timed.Time() {
		return alarm
	}
	b.timed.SetTimer(component.Timer{At: at, Key: key})
	return at
}

// keep stores a key's record, and sets its alarm.
func (b *bolt) keep(key tuple.Key, r record) error {
	stored, err := b.task.State().Get(key)
	if err != nil {
		return fatalError{err}
	} else if !r.isEmpty() {
		r.alarm = b.arm(key, r, parseRecord(stored).alarm)
	}
	b.value = r.appendTo(b.value[:0])
	return store(b.task, key, b.value)
}

// change edits a key's record.
func (b *bolt) change(key tuple.Key, edit func(*record)) error {
	stored, err := b.task.State().Get(key)
	if err != nil {
		return fatalError{err}
	}
	r := parseRecord(append([]byte(nil), stored...))
	edit(&r)
	return b.keep(key, r)
}

// review follows an alarm, once the key's timer has had its turn. The child tells from the times that a copy has expired.
func (b *bolt) review(key tuple.Key, reached int64) error {
	return b.change(key, func(r *record) {
		if b.description.Timer == nil {
			r.due = unset // Its code has been edited.
		}
		if r.due == unset && b.nextEvent(*r) <= reached {
			b.failures.Settle() // They could not be tried again on the state that they saw.
			r.state = emptyState
		}
	})
}

// failTimer cancels a key's timer, which has had all its attempts, and leaves its state.
func (b *bolt) failTimer(key tuple.Key, when moment, f failure, weight int) error {
	return b.change(key, func(r *record) {
		again, due := b.timersJob(key), r.due
		again.moments[0], again.failedTimer, r.due = when, &due, unset
		b.suspect(b.letter(&again, 0, f), again, f, weight)
	})
}

// restoreTimers sets the failed timers among jobs again.
func (b *bolt) restoreTimers(jobs []job) (err error) {
	for i := 0; i < len(jobs) && err == nil; i++ {
		if j := &jobs[i]; j.failedTimer != nil {
			err = b.change(j.in.Key(nil, 0, b.bindings[j.in.Input].key), func(r *record) { r.due = *j.failedTimer })
		}
	}
	return err
}

// dueKey returns the key of j's first row if its timer is to fire before that row, and otherwise nil.
func (b *bolt) dueKey(j *job) (tuple.Key, error) {
	if j.moments == nil || b.description.Timer == nil {
		return nil, nil
	}
	key := j.in.Key(nil, 0, b.bindings[j.in.Input].key)
	stored, err := b.task.State().Get(key)
	if err != nil || parseRecord(stored).due > j.moments[0].reached {
		return nil, err
	}
	return key, nil
}
