package script

import "time"

const (
	// A batch should take this long, or else as long as startsPerBatch starts of the program.
	batchTime      = 250 * time.Millisecond
	startsPerBatch = 10
	growth         = 16
	mostRows       = 1 << 20
)

// A sizer finds how many tuples make a batch: enough to pay for starting the program,
// and few enough that a checkpoint or Ctrl-C does not wait long.
type sizer struct {
	rows     int
	longest  time.Duration
	quickest time.Duration // Of all runs, so at least the time that a start takes.
	good     int           // Tuples since the last bad one.
}

// newSizer starts with one tuple, because nothing is known of the program's speed.
func newSizer(timeout time.Duration) sizer {
	return sizer{rows: 1, longest: timeout / 3, quickest: timeout}
}

func (s *sizer) succeeded(rows int, took time.Duration) {
	s.quickest, s.good = min(s.quickest, took), s.good+rows
	target := max(min(max(batchTime, startsPerBatch*s.quickest), s.longest), 2*s.quickest)
	fitting := int(min(float64(rows)*float64(target)/float64(max(took, 1)), float64(growth*rows), mostRows))
	if took > target {
		s.rows = max(1, fitting)
	} else {
		s.rows = max(s.rows, fitting)
	}
}

// foundBadTuple expects the next one as soon, since finding it costs more in a larger batch.
func (s *sizer) foundBadTuple() { s.rows, s.good = max(1, min(s.rows, s.good)), 0 }
