package script

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A parcel is consecutive tuples that the format can carry.
type parcel struct {
	in   tuple.Batch
	step int // How many tuples the bolt was given before the first.
}

func (p *parcel) len() int { return p.in.Len() }

func (p *parcel) slice(from, to int) parcel { return parcel{p.in.Slice(from, to), p.step + from} }

// A queue holds tuples until the program has dealt with them.
type queue struct {
	parcels []parcel
	rows    int
	given   int
}

// add makes dead letters of the tuples that the format cannot carry, and queues the rest.
func (q *queue) add(task component.Task, e *encoder, in tuple.Batch) {
	all, start := parcel{in, q.given}, 0
	takeUpTo := func(end int) {
		if start < end {
			q.parcels, q.rows = append(q.parcels, all.slice(start, end)), q.rows+end-start
		}
		start = end + 1
	}
	for row := range in.Len() {
		if err := e.check(&in, row); err != nil {
			task.Reject(component.Letter{In: in.Slice(row, row+1), Cause: err.Error()})
			takeUpTo(row)
		}
	}
	takeUpTo(in.Len())
	q.given += in.Len()
}

// steps returns the count that a Backlog wants.
func (q *queue) steps() int {
	if q.rows == 0 {
		return 0
	}
	return q.given - q.parcels[0].step
}

// between returns the tuples from place from up to place to.
func (q *queue) between(from, to int) (parcels []parcel) {
	for i := 0; i < len(q.parcels) && to > 0; i++ {
		p := &q.parcels[i]
		if start, end := max(from, 0), min(to, p.len()); start < end {
			parcels = append(parcels, p.slice(start, end))
		}
		from, to = from-p.len(), to-p.len()
	}
	return parcels
}

// drop removes the first n tuples.
func (q *queue) drop(n int) {
	for q.rows -= n; n > 0; {
		head := &q.parcels[0]
		if n < head.len() {
			*head = head.slice(n, head.len())
			return
		}
		n -= head.len()
		q.parcels[0], q.parcels = parcel{}, q.parcels[1:]
	}
}

// putBack returns single tuples to the front.
func (q *queue) putBack(singles []parcel) {
	q.parcels, q.rows = slices.Concat(singles, q.parcels), q.rows+len(singles)
}
