package multilang

import (
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A job is one message's worth of work: some tuples, the keys of some timers, or a tick.
type job struct {
	in         tuple.Batch
	isTick     bool
	isTimers   bool // in holds keys, and its Input is the one after the bolt's last.
	unsendable int  // Tuples that were taken out of it. They count as steps until it is finished, to keep the order.
	deaths     int  // Of children that were working on it alone.
	// outlivedChild says that a child died with it among other work, and isApart that it has been set apart to find the cause.
	outlivedChild, isApart bool

	slots   []int32  // By row, once it is sent to a function with state.
	moments []moment // By row, for a bolt that goes by time.
	// failedTimer is set on the job that tries a timer again. It is what the timer was set for.
	failedTimer *int64
}

// A moment is a tuple's time, and the time up to which its key's timer and expiry take effect before it.
type moment struct{ at, reached int64 }

func (j *job) steps() int {
	if j.isTick {
		return 1
	}
	return j.in.Len()
}

// slice returns a new job with some of the rows.
func (j *job) slice(from, to int) job {
	part := job{in: j.in.Slice(from, to), isTimers: j.isTimers, outlivedChild: j.outlivedChild, isApart: j.isApart}
	if j.slots != nil {
		part.slots = j.slots[from:to]
	}
	if j.moments != nil {
		part.moments = j.moments[from:to]
	}
	if to == j.in.Len() {
		part.unsendable = j.unsendable
	}
	return part
}

// pieces returns the job as several that are set apart, of at most the given number of rows.
func (j *job) pieces(rows int) (pieces []job) {
	if j.outlivedChild, j.isApart = true, true; j.steps() <= rows {
		return []job{*j}
	}
	for from := 0; from < j.steps(); from += rows {
		pieces = append(pieces, j.slice(from, min(from+rows, j.steps())))
	}
	return pieces
}

// remove takes out some rows, which are in order.
func (j *job) remove(rows []int) {
	if len(rows) == 0 {
		return
	}
	left, rest, from := tuple.NewBuilder(j.in.Width()), job{isTimers: j.isTimers, unsendable: j.unsendable + len(rows)}, 0
	rest.outlivedChild, rest.isApart = j.outlivedChild, j.isApart
	for _, to := range append(rows, j.in.Len()) {
		if part := j.slice(from, to); from < to {
			left.Copy(&j.in, from, to)
			rest.slots, rest.moments = append(rest.slots, part.slots...), append(rest.moments, part.moments...)
		}
		from = to + 1
	}
	rest.in = left.Take()
	rest.in.Input = j.in.Input
	*j = rest
}

// split leaves at most the given number of rows in one of the bolt's jobs, and makes the rest the next job.
func (b *bolt) split(index, rows int) {
	if j := b.jobs[index]; rows < j.steps() {
		b.jobs = slices.Replace(b.jobs, index, index+1, j.slice(0, rows), j.slice(rows, j.steps()))
	}
}

// letter returns the dead letter for one of a job's rows.
func (b *bolt) letter(j *job, row int, f failure) component.Letter {
	letter := component.Letter{Cause: f.cause, Detail: f.detail}
	switch {
	case j.isTick:
		letter.Cause = "on a tick: " + f.cause
	case j.isTimers:
		letter.Fields = map[string]tuple.Value{}
		key := tuple.AppendListHeader(nil, len(b.plan.Key))
		for i, field := range b.plan.Key {
			letter.Fields[field], key = j.in.Value(row, i), append(key, j.in.Value(row, i)...)
		}
		letter.Cause = fmt.Sprintf("on the timer of key %s: %s", tuple.Value(key), f.cause)
	default:
		letter.In = j.in.Slice(row, row+1)
	}
	return letter
}
