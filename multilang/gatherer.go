package multilang

import (
	"slices"
	"time"

	"github.com/topohost/topohost/host/tuple"
)

const (
	mostGatheredRows, mostGatheredBytes = 1 << 15, 4 << 20
	// A call should last about callTime, or if its fixed cost is high, overheadShare times that.
	callTime, overheadShare = 250 * time.Millisecond, 5
)

// A gatherer sizes the batches of a vectorised function. The engine's are sized by the
// time that they take, which would shrink them to one row for a model with a high cost for each call.
type gatherer struct {
	limit    int           // The rows in a call.
	quickest time.Duration // Of all calls, which stands for their fixed cost.
	began    time.Time     // When the child started on its present batch. It is real time, because it measures speed.
	done     int           // The rows of that batch so far.
}

// pace follows a batch.
func (b *bolt) pace() {
	const growth = 8
	g, now := b.gatherer, time.Now()
	took := max(now.Sub(g.began), 1)
	if g.quickest == 0 || took < g.quickest {
		g.quickest = took
	}
	budget := min(max(callTime, overheadShare*g.quickest), b.plan.Settings.ProcessTimeout/4)
	ideal := int(min(float64(g.done)*min(float64(budget)/float64(took), growth), mostGatheredRows))
	if took > budget || ideal > g.limit {
		g.limit = max(ideal, 1)
	}
	if most := b.description.MostRows; most > 0 {
		g.limit = min(g.limit, most)
	}
	g.began, g.done = now, 0
}

// hasGathered reports whether the jobs that are not yet sent would fill a call.
func (b *bolt) hasGathered() bool {
	rows, bytes := 0, 0
	for i := b.sent; i < len(b.jobs) && rows < b.gatherer.limit; i++ {
		rows, bytes = rows+b.jobs[i].steps(), bytes+b.jobs[i].in.Size()
	}
	return rows >= b.gatherer.limit || bytes >= mostGatheredBytes
}

// gather makes the next job as large as a call may be, from what is already waiting.
func (b *bolt) gather() {
	var pieces []tuple.Batch
	var joined job
	rows, bytes, first := 0, 0, &b.jobs[b.sent]
	for i := b.sent; i < len(b.jobs) && rows < b.gatherer.limit && bytes < mostGatheredBytes; i++ {
		j := &b.jobs[i]
		if j.isTick || j.isApart || j.in.Input != first.in.Input {
			break
		}
		pieces, joined.unsendable = append(pieces, j.in), joined.unsendable+j.unsendable
		rows, bytes = rows+j.steps(), bytes+j.in.Size()
	}
	if len(pieces) > 1 {
		joined.in = tuple.Join(pieces)
		b.jobs = slices.Replace(b.jobs, b.sent, b.sent+len(pieces), joined)
	}
	b.split(b.sent, b.gatherer.limit)
}
