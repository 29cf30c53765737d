package monitor

import (
	"slices"
	"time"
)

// A shelf keeps the last few samples of those that are a step apart.
type shelf struct {
	pace
	most    int
	samples []*sample // Oldest first.
}

// newShelves reach back just over 10 seconds, a minute, 10 minutes, 3 hours and a day.
func newShelves(first *sample) []shelf {
	of := func(most int, step time.Duration) shelf { return shelf{pace: newPace(first, step), most: most} }
	return []shelf{of(11, time.Second), of(13, 5*time.Second), of(21, 30*time.Second), of(19, 10*time.Minute), of(25, time.Hour)}
}

func (s *shelf) offer(now *sample) {
	if s.due(now) {
		s.samples = appendUpTo(s.most, s.samples, now)
	}
}

// nearer returns the sample that is nearest to a time, of the shelf's and best.
func (s *shelf) nearer(best *sample, to time.Time) *sample {
	for _, other := range s.samples {
		if other.At.Sub(to).Abs() < best.At.Sub(to).Abs() {
			best = other
		}
	}
	return best
}

// A pace picks one sample in each step.
type pace struct {
	step time.Duration
	next time.Time
}

// newPace is due half a period early, so that it makes no difference if a sample is a little early or late.
func newPace(first *sample, step time.Duration) pace {
	return pace{step, first.At.Add(step - samplePeriod/2)}
}

func (p *pace) due(now *sample) bool {
	late := now.At.Sub(p.next)
	if late >= 0 {
		p.next = p.next.Add((late/p.step + 1) * p.step)
	}
	return late >= 0
}

// appendUpTo drops the first item if there would be more than most.
func appendUpTo[T any](most int, items []T, item T) []T {
	if len(items) == most {
		items = slices.Delete(items, 0, 1)
	}
	return append(items, item)
}
