package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/internal/meter"
)

// accounts hold the totals of each component, by name. They outlast the tasks, which a rebalance replaces.
type accounts struct {
	mu  sync.Mutex
	all map[string]*account

	lastCheckpoint atomic.Pointer[time.Time]
}

type account struct {
	meters  []*meter.Meter // By index, for every task that there has been. They are under accounts.mu.
	taken   []atomic.Int64 // The tuples that have come in by each input.
	metrics metrics
}

// open returns a component's account, and the meters of its tasks so far, which are at least as many as asked for.
func (a *accounts) open(n *node, tasks int) (*account, []*meter.Meter) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.all == nil {
		a.all = map[string]*account{}
	}
	if a.all[n.Name] == nil {
		a.all[n.Name] = &account{taken: make([]atomic.Int64, len(n.Edges))}
	}
	own := a.all[n.Name]
	for len(own.meters) < tasks {
		own.meters = append(own.meters, new(meter.Meter))
	}
	return own, own.meters
}

// counters are written by a task and read by anyone.
type counters struct {
	account     *account
	meter       *meter.Meter
	done, total atomic.Int64
	waitingFor  atomic.Value // A string.
}

func (t *task) openAccount() {
	own, meters := t.engine.accounts.open(t.node, t.index+1)
	t.account, t.meter, t.inbox.taken = own, meters[t.index], own.taken
}

// These make a task a component.Accountant.

func (t *task) Worked(spent time.Duration)               { t.meter.Add(meter.InChild, int64(spent)) }
func (t *task) Executed(tuples int, spent time.Duration) { t.meter.RecordExecute(tuples, spent) }
func (t *task) Oversee(pid int) func(cpu time.Duration)  { return t.meter.Oversee(pid) }

func (t *task) Settled(acked, failed int, after time.Duration) {
	t.meter.RecordFinish(acked, after)
	t.meter.Add(meter.Acked, int64(acked))
	t.meter.Add(meter.Failed, int64(failed))
}
