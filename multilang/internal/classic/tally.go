package classic

import (
	"time"

	"github.com/topohost/topohost/host/unstable/capability"
)

// A tally gathers the acks of tuples that set out at about the same time, so that they are counted together.
type tally struct {
	account capability.Accountant
	now     func() time.Time
	since   time.Time
	port    int // Their input, or a spout's stream.
	acked   int
}

func (t *tally) ack(port int, since time.Time) {
	const together = 50 * time.Microsecond
	if port != t.port || since.Sub(t.since).Abs() > together {
		t.report()
		t.port, t.since = port, since
	}
	t.acked++
}

func (t *tally) fail(port int) { t.account.Settled(port, 0, 1, 0) }

func (t *tally) report() {
	if t.acked > 0 {
		t.account.Settled(t.port, t.acked, 0, t.now().Sub(t.since))
		t.acked = 0
	}
}
