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
	meters          []*meter.Meter // By index, for every task that there has been. They are under accounts.mu.
	inputs, streams flows
	metrics         metrics
}

// open returns a component's account, and the meters of its tasks so far, which are at least as many as asked for.
func (a *accounts) open(n *node, tasks int) (*account, []*meter.Meter) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.all == nil {
		a.all = map[string]*account{}
	}
	if a.all[n.Name] == nil {
		a.all[n.Name] = &account{inputs: make(flows, len(n.Edges)), streams: make(flows, len(n.Outputs))}
	}
	own := a.all[n.Name]
	for len(own.meters) < tasks {
		own.meters = append(own.meters, new(meter.Meter))
	}
	return own, own.meters
}

// A Flow counts the tuples of one of a component's inputs or streams.
type Flow struct {
	Tuples        int64 // Sent to the input, or emitted on the stream.
	Executed      int64 // Of an input.
	Acked, Failed int64 // Of an input, or of a spout's stream.
}

type flows []struct{ tuples, executed, acked, failed atomic.Int64 }

// add ignores an index that there is not, as when a spout has no streams.
func (f flows) add(index int, more Flow) {
	if index < 0 || index >= len(f) {
		return
	}
	add := func(total *atomic.Int64, amount int64) {
		if amount != 0 {
			total.Add(amount)
		}
	}
	add(&f[index].tuples, more.Tuples)
	add(&f[index].executed, more.Executed)
	add(&f[index].acked, more.Acked)
	add(&f[index].failed, more.Failed)
}

func (f flows) read() []Flow {
	all := make([]Flow, len(f))
	for i := range f {
		all[i] = Flow{f[i].tuples.Load(), f[i].executed.Load(), f[i].acked.Load(), f[i].failed.Load()}
	}
	return all
}

// counters are written by a task and read by anyone.
type counters struct {
	account     *account
	created     time.Time
	done, total atomic.Int64
	waitingFor  atomic.Value // A string.
}

func (t *task) openAccount() {
	own, meters := t.engine.accounts.open(t.node, t.index+1)
	t.account, t.created, t.meter = own, time.Now(), meters[t.index].NewShift()
	t.inbox.flows, t.flows = own.inputs, own.streams
}

// settling returns the flows in which tuples are acked and failed.
func (t *task) settling() flows {
	if t.node.IsSpout {
		return t.account.streams
	}
	return t.account.inputs
}

// These make a task a capability.Accountant.

func (t *task) Worked(spent time.Duration)               { t.meter.Add(meter.InChild, int64(spent)) }
func (t *task) Executed(tuples int, spent time.Duration) { t.meter.RecordExecute(tuples, spent) }
func (t *task) Oversee(pid int) func(cpu time.Duration)  { return t.meter.Oversee(pid) }

func (t *task) Settled(port, acked, failed int, after time.Duration) {
	t.meter.RecordFinish(acked, after)
	t.meter.Add(meter.Acked, int64(acked))
	t.meter.Add(meter.Failed, int64(failed))
	t.settling().add(port, Flow{Acked: int64(acked), Failed: int64(failed)})
}
