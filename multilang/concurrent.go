package multilang

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

const (
	defaultConcurrency, maxConcurrency = 10, 10_000
	// Behind a slow call, the others go on until their results fill one of these.
	heldPerCall, mostHeldJobs, mostHeldBytes = 200, 2000, 64 << 20
)

// planConcurrency says how many calls an async bolt has under way, and which of them must keep their order.
func (f *function) planConcurrency(plan *component.Plan) {
	isVectorised := slices.ContainsFunc(f.bindings, func(b binding) bool { return b.Vectorised })
	if given := cmp.Or(f.concurrencyGiven, f.target); !f.description.Async || plan.IsSpout || isVectorised {
		if cmp.Or(f.concurrency, f.description.Concurrency) > 1 {
			plan.Problem(given, `Declare it with "async def", or use "parallelism". If its lists are those of one tuple, declare it with batch=False.`,
				"concurrency is for an async bolt that takes one tuple at a time, which %s() is not", f.name())
		}
		return
	}
	f.opening.Concurrency = min(cmp.Or(f.concurrency, f.description.Concurrency, defaultConcurrency), maxConcurrency)
	f.opening.Timeout, plan.Concurrency = plan.Settings.ProcessTimeout.Seconds(), f.opening.Concurrency
	for i, input := range plan.Inputs {
		if key := indexes(input.Fields, input.Grouping.Fields); !plan.Keyed && !slices.Contains(key, -1) {
			f.bindings[i].orderBy = key
		}
	}
}

// appendOrder appends the value of "order": a number for each tuple, which is the same for equal keys.
func (b *binding) appendOrder(dst []byte, c codec, in *tuple.Batch) []byte {
	list := tuple.AppendListHeader(make([]byte, 0, 5+9*in.Len()), in.Len())
	var key tuple.Key
	for row := range in.Len() {
		key = in.Key(key, row, b.orderBy)
		list = tuple.AppendInt(list, int64(xxh3.Hash(key)>>11))
	}
	dst, _ = c.appendValue(dst, list) // Every codec carries whole numbers.
	return dst
}

// isCrowded reports whether an async bolt has work enough. Tuples that have only to wait for
// an earlier one's result count for little, since a checkpoint does not wait longer for them.
func (b *bolt) isCrowded() bool {
	calls := b.opening.Concurrency
	if len(b.jobs) < 2 {
		return false
	} else if b.steps-b.held >= 2*calls || b.steps >= heldPerCall*calls || len(b.jobs) >= mostHeldJobs {
		return true
	}
	bytes := 0
	for i := range b.jobs {
		bytes += b.jobs[i].in.Size()
	}
	return bytes >= mostHeldBytes
}

// suspectCalls follows the death of a child that had several calls under way. Trying those
// one at a time is slow, so that waits for a second death: the first may have had another cause.
func (b *bolt) suspectCalls(sent int) {
	if !b.jobs[0].outlivedChild {
		for i := range b.jobs[:sent] {
			b.jobs[i].outlivedChild = true
		}
		return
	}
	var singles []job
	for i := range b.jobs[:sent] {
		singles = append(singles, b.jobs[i].pieces(1)...)
	}
	b.jobs, b.unclaimed = slices.Concat(singles, b.jobs[sent:]), len(singles)
}

// acquitCalls lets the other suspects run together again, once one has been blamed.
func (b *bolt) acquitCalls() {
	for i := range b.jobs {
		b.jobs[i].isApart = false
	}
}
