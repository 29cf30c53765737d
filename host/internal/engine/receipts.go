package engine

import "github.com/topohost/topohost/host/tuple"

// receipts are the tracked tuples of a bolt that does not ack for itself. A batch
// is acked when the bolt has finished it, and what it emitted is on its way.
type receipts struct {
	given   int64 // Steps, so far.
	waiting []receipt
}

type receipt struct {
	batch tuple.Batch
	end   int64 // The steps given, up to its last.
}

// ackFinished acks all but the batches among the last unfinished steps.
func (r *receipts) ackFinished(unfinished int) {
	for len(r.waiting) > 0 && r.waiting[0].end <= r.given-int64(unfinished) {
		batch := &r.waiting[0].batch
		for row := range batch.Len() {
			batch.Edge(row).Ack()
		}
		r.waiting[0], r.waiting = receipt{}, r.waiting[1:]
	}
}
