package script

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A parcel is consecutive tuples, with their records.
type parcel struct {
	in     tuple.Batch
	step   int // How many tuples the bolt was given before the first.
	text   []byte
	bounds []int32 // Tuple i is text[bounds[i]:bounds[i+1]].
}

func (p *parcel) len() int { return p.in.Len() }

func (p *parcel) records() []byte { return p.text[p.bounds[0]:p.bounds[p.len()]] }

// size counts the tuples too, of which the records may be a small part.
func (p *parcel) size() int { return p.in.Size() + len(p.records()) }

func (p *parcel) slice(from, to int) parcel {
	return parcel{in: p.in.Slice(from, to), step: p.step + from, text: p.text, bounds: p.bounds[from : to+1]}
}

// A queue holds tuples until the program has dealt with them.
type queue struct {
	parcels []parcel
	rows    int
	given   int
}

// add encodes tuples. Those that the format cannot carry become dead letters.
func (q *queue) add(task component.Task, e *encoder, in tuple.Batch) {
	all := parcel{in: in, step: q.given, bounds: make([]int32, 1, in.Len()+1)}
	text := make([]byte, 0, in.Size())
	var gaps []int
	for row := range in.Len() {
		var err error
		if text, err = e.append(text, &in, row); err != nil {
			task.Reject(component.Letter{In: in.Slice(row, row+1), Cause: err.Error()})
			gaps = append(gaps, row)
		}
		all.bounds = append(all.bounds, int32(len(text)))
	}
	all.text, q.given, q.rows = text, q.given+in.Len(), q.rows+in.Len()-len(gaps)
	start := 0
	for _, end := range append(gaps, in.Len()) {
		if start < end {
			q.parcels = append(q.parcels, all.slice(start, end))
		}
		start = end + 1
	}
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
