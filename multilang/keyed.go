package multilang

import (
	"math"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/blame"
	"github.com/topohost/topohost/multilang/internal/process"
)

// keyed is the part of a bolt that only a function with state uses.
type keyed struct {
	cache slotTable
	log   changeLog           // A bolt that goes by time reads the store at each step, so it uses none.
	timed component.TimedTask // Nil unless it has timers or expiry.
	// stale is how many steps the child still owes that are to be discarded.
	stale int
	// window is the most rows in the next message. It starts small after steps were
	// discarded, so that the work lost to the next such failure is in proportion.
	window int
	value  []byte
	// disordered says that it has warned of tuples out of order.
	disordered bool
}

const widestWindow = math.MaxInt32 / 2

// A fatalError ends the run, since a new child would not help.
type fatalError struct{ error }

// A keyedStep is one call's outcome, with the state that it left.
type keyedStep struct {
	record
	step  tuple.Value
	fired bool // It is that of the key's timer, and the row's own is still to come.
}

func (b *bolt) cacheBytes() int { return b.plan.Settings.CacheBytes / b.plan.Parallelism }

// prepareKeys readies the next job to be sent. It reports false if the child's cache is full and must empty first.
func (b *bolt) prepareKeys() (ready bool, err error) {
	isFull := b.cache.weight > b.cacheBytes()
	if isFull && b.sent > 0 {
		return false, nil
	} else if isFull || b.cache.child != b.child {
		if err := b.storeChanges(); err != nil {
			return false, err
		}
		b.cache.reset(b.child)
	}
	b.split(b.sent, b.window)
	b.window = min(2*b.window, widestWindow)
	j := &b.jobs[b.sent]
	rows, err := b.cache.assign(j, b.bindings[j.in.Input].key, b.task.State())
	if err == nil {
		b.split(b.sent, rows)
	}
	return err == nil, err
}

func readKeyedStep(r *tuple.Reader) (s keyedStep, err error) {
	n := r.Open(tuple.List)
	s.state, s.step, s.due, s.touched, s.alarm = r.Next(), r.Next(), unset, unset, unset
	if n == 5 {
		s.due, s.touched, s.fired = readTime(r), readTime(r), r.Next().Bool()
	}
	if r.Err() != nil {
		return s, process.Violationf("%w", r.Err())
	} else if n != 2 && n != 5 {
		return s, process.Violationf("a step with state is a list of 2 or 5 values, not %d", n)
	}
	return s, nil
}

// takeKeyedSteps is takeSteps for a function with state.
func (b *bolt) takeKeyedSteps(m message) (err error) {
	steps, head, done, diverged := tuple.NewReader(m.steps), &b.jobs[0], 0, false
	left := steps.Open(tuple.List)
	for ; left > 0 && err == nil && !diverged && !b.failures.TooLong(); left-- {
		var s keyedStep
		if s, err = readKeyedStep(&steps); err == nil && (done == head.steps() || s.fired && b.description.Timer == nil) {
			err = process.Violationf("it sent more steps than it was given tuples")
		}
		if err == nil {
			diverged, err = b.takeKeyedStep(head, done, &s)
		}
		if err == nil && !s.fired {
			done++
		}
	}
	if err == nil && steps.Err() != nil {
		err = process.Violationf("%w", steps.Err())
	}
	if diverged && err == nil {
		b.cache.unload(head.slots)
	}
	if b.expect(0); done > 0 {
		b.finish(done)
	}
	if diverged && err == nil {
		b.rewind()
		if err = b.storeChanges(); err == nil {
			err = b.discard(&steps, left)
		}
	}
	return err
}

// takeKeyedStep emits a step and stores its state, or does neither. It reports
// whether the step failed without the child's knowing, so that its cache is wrong.
func (b *bolt) takeKeyedStep(j *job, row int, s *keyedStep) (diverged bool, err error) {
	slot := j.slots[row]
	var f *failure
	changed := s.state.Kind() != tuple.Null
	if changed {
		if err := checkState(stateName, s.state); err != nil {
			f = &failure{cause: err.Error(), byHost: true}
		}
	}
	if f == nil {
		p := parent{in: &j.in, row: row, kept: b.bindings[j.in.Input].kept, origin: j.in.Origin(row)}
		if s.fired {
			keys := b.timersJob(b.cache.keyOf(slot))
			p.in, p.row, p.kept = &keys.in, 0, b.bindings[keys.in.Input].kept
		}
		b.reader.Reader = tuple.NewReader(s.step)
		if f = b.reader.step(&p); b.reader.Err() != nil {
			return false, process.Violationf("%w", b.reader.Err())
		}
	}
	switch {
	case f != nil && s.fired:
		return f.byHost, b.failTimer(b.cache.keyOf(slot), j.moments[row], *f, blame.Light)
	case f != nil:
		b.fail(j, row, *f, blame.Light)
		return f.byHost, nil
	case j.isTimers && !s.fired:
		return false, b.review(b.cache.keyOf(slot), j.moments[row].reached)
	case b.late != nil && !s.fired && b.description.Timer != nil:
		b.warnOfDisorder(j, row)
	}
	if b.succeed(); changed && b.timed != nil {
		b.cache.weigh(slot, len(s.state)+len(s.step))
		return false, b.keep(b.cache.keyOf(slot), s.record)
	} else if changed {
		b.log.add(slot, s)
	}
	return false, nil
}

// rewind gives up all that the child is working on, which may have seen state that is not going to be stored.
func (b *bolt) rewind() {
	for i := range b.jobs[:b.sent] {
		b.stale += b.jobs[i].steps()
		b.cache.unload(b.jobs[i].slots)
	}
	b.sent, b.window = 0, 1
}

// discard skips n steps that were given up. That of a tick is not a keyedStep, but is owed like one.
func (b *bolt) discard(steps *tuple.Reader, n int) error {
	for range n {
		one := tuple.NewReader(steps.Next())
		if s, err := readKeyedStep(&one); err != nil || !s.fired {
			b.stale--
		}
	}
	if b.expect(0); b.stale < 0 || steps.Err() != nil {
		return process.Violationf("it sent more steps than it was given tuples")
	}
	return nil
}
