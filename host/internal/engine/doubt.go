package engine

import (
	"time"
)

// patience is how long failed tuples wait for another to fail or succeed before they are taken to be at fault.
const patience = 1500 * time.Millisecond

// A doubt is a run of failed tuples that is not yet known to be their fault or
// the bolt's. Committing past them would decide it, so barriers are declined.
type doubt struct {
	tuples  int
	changed time.Time
	// declined is set from one barrier to the next, and cleared if the run ended between them.
	declined, cleared bool
}

func (t *task) Doubt(tuples int) {
	t.doubt.tuples, t.doubt.changed = tuples, t.Now()
	t.doubt.cleared = t.doubt.cleared || tuples == 0 && t.doubt.declined
	t.engine.touch()
}

// declines reports whether b should be declined. It is not if the failures have
// stopped coming, or if they are only the latest among successes.
func (d *doubt) declines(b *barrier, now time.Time) bool {
	d.declined = d.tuples > 0 && !b.forced && !b.ending && !d.cleared && now.Sub(d.changed) < patience
	d.cleared = false
	return d.declined
}
