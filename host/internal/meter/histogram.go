package meter

import (
	"encoding/binary"
	"slices"
	"time"
)

// Each power of ten from 10 ns to a day is cut at these hundredths, so a bucket is at most 15% wide and round numbers are bounds.
var cuts = [...]time.Duration{100, 110, 120, 130, 140, 150, 160, 180, 200, 225, 250, 275, 300, 330, 360, 400, 450, 500, 550, 600, 650, 700, 800, 900}

const buckets = 13 * len(cuts)

// bounds has the longest duration of each bucket. The last takes all that are longer too.
var bounds = func() (bounds [buckets]time.Duration) {
	for i, power := 0, time.Duration(1); i < buckets; power *= 10 {
		for _, cut := range cuts {
			bounds[i] = cut * power / 10
			i++
		}
	}
	return bounds
}()

// A Histogram counts tuples by how long they took.
type Histogram struct {
	counts  [buckets]int64
	Count   int64
	Seconds float64 // The sum, which nanoseconds could not hold for long.
	extremes
}

// extremes are those of the whole run, so no window's tuples lie outside them.
type extremes struct {
	known             bool
	shortest, longest time.Duration
}

func (e *extremes) include(other extremes) {
	if !e.known {
		*e = other
	}
	e.shortest, e.longest = min(e.shortest, other.shortest), max(e.longest, other.longest)
}

// Record counts tuples that each took the given time.
func (h *Histogram) Record(tuples int, each time.Duration) {
	h.record(tuples, each, float64(tuples)*each.Seconds())
}

// Share counts tuples that took the given time between them.
func (h *Histogram) Share(tuples int, all time.Duration) {
	if tuples > 0 {
		h.record(tuples, all/time.Duration(tuples), all.Seconds())
	}
}

func (h *Histogram) record(tuples int, each time.Duration, seconds float64) {
	if tuples <= 0 {
		return
	}
	bucket, _ := slices.BinarySearch(bounds[:buckets-1], each)
	h.counts[bucket] += int64(tuples)
	h.Count, h.Seconds = h.Count+int64(tuples), h.Seconds+max(seconds, 0)
	h.include(extremes{true, max(each, 0), max(each, 0)})
}

// Quantile returns the time that the given share of the tuples did not exceed, to within a bucket.
func (h *Histogram) Quantile(share float64) time.Duration {
	rank, floor := share*float64(h.Count), time.Duration(0)
	for i, n := range h.counts {
		if n > 0 && rank <= float64(n) {
			floor, ceiling := max(floor, h.shortest), min(bounds[i], h.longest)
			if i == buckets-1 {
				ceiling = h.longest
			}
			return floor + time.Duration(float64(ceiling-floor)*rank/float64(n))
		}
		rank, floor = rank-float64(n), bounds[i]
	}
	return 0
}

// AtMost returns how many tuples took no longer than limit. It is exact for 1, 2.5 and 5 times a power of ten.
func (h *Histogram) AtMost(limit time.Duration) (tuples int64) {
	for i := 0; i < buckets-1 && bounds[i] <= limit; i++ {
		tuples += h.counts[i]
	}
	return tuples
}

// Packed is a Histogram in a few bytes for each bucket in use, for keeping many.
type Packed struct {
	counts  []byte // The number of each bucket and its count, as varints.
	Count   int64
	Seconds float64
	extremes
}

// Pack returns a copy of h.
func (h *Histogram) Pack() Packed {
	counts := make([]byte, 0, 1024)
	for i, n := range h.counts {
		if n > 0 {
			counts = binary.AppendUvarint(binary.AppendUvarint(counts, uint64(i)), uint64(n))
		}
	}
	return Packed{slices.Clone(counts), h.Count, h.Seconds, h.extremes}
}

// AddBetween adds what one histogram has gained between two of its copies.
func (h *Histogram) AddBetween(earlier, later Packed) {
	if later.Count == earlier.Count {
		return
	}
	h.add(later, 1)
	h.add(earlier, -1)
	h.include(later.extremes)
}

func (h *Histogram) add(p Packed, sign int64) {
	for rest := p.counts; len(rest) > 0; {
		bucket, first := binary.Uvarint(rest)
		n, second := binary.Uvarint(rest[first:])
		h.counts[bucket] += sign * int64(n)
		rest = rest[first+second:]
	}
	h.Count, h.Seconds = h.Count+sign*p.Count, h.Seconds+float64(sign)*p.Seconds
}
