package engine

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A Place is a task.
type Place struct {
	Component string
	Index, ID int
}

// A Watcher sees tuples as they pass. Its functions may be nil. Tasks call them, many at once, and wait for them.
type Watcher struct {
	Emitted   func(by Place, stream component.Stream, batch tuple.Batch)
	Delivered func(by, to Place, batch tuple.Batch)
	Sent      func(by Place) // All that the task has emitted is delivered.
	// Began numbers the steps of a task: the batch's first tuple follows stepsBefore others.
	Began func(by Place, batch tuple.Batch, stepsBefore int64)
	// Finished comes after what those steps emitted has been delivered. at leaves that out.
	Finished func(by Place, steps int64, at time.Time)
	Rejected func(by Place, origin tuple.Origin, cause string)
}

// watchers is a list that is replaced and never changed, so that a task pays one load a batch for it.
type watchers struct {
	mu   sync.Mutex
	list atomic.Pointer[[]*Watcher]
}

func (w *watchers) all() []*Watcher {
	if list := w.list.Load(); list != nil {
		return *list
	}
	return nil
}

func (w *watchers) change(edit func([]*Watcher) []*Watcher) {
	w.mu.Lock()
	defer w.mu.Unlock()
	list := edit(slices.Clone(w.all()))
	w.list.Store(&list)
}

// Watch may be called at any time. A task may still be in a call to w when stop returns.
func (e *Engine) Watch(w *Watcher) (stop func()) {
	e.watchers.change(func(list []*Watcher) []*Watcher { return append(list, w) })
	return func() {
		e.watchers.change(func(list []*Watcher) []*Watcher {
			return slices.DeleteFunc(list, func(other *Watcher) bool { return other == w })
		})
	}
}

// Parallelism returns how many tasks a component has now.
func (e *Engine) Parallelism(component string) int {
	e.layout.RLock()
	defer e.layout.RUnlock()
	return len(e.nodes[slices.IndexFunc(e.nodes, func(n *node) bool { return n.Name == component })].tasks)
}

// A watchpoint tells the watchers what one task does. The zero value tells nobody.
type watchpoint struct {
	watchers *watchers
	place    Place
}

func (p *watchpoint) all() []*Watcher {
	if p == nil || p.watchers == nil {
		return nil
	}
	return p.watchers.all()
}

func (p *watchpoint) emitted(stream component.Stream, batch *tuple.Batch) {
	for _, w := range p.all() {
		if w.Emitted != nil && batch.Len() > 0 {
			w.Emitted(p.place, stream, *batch)
		}
	}
}

func (p *watchpoint) delivered(to *Place, batch *tuple.Batch) {
	for _, w := range p.all() {
		if w.Delivered != nil {
			w.Delivered(p.place, *to, *batch)
		}
	}
}

func (p *watchpoint) sent() {
	for _, w := range p.all() {
		if w.Sent != nil {
			w.Sent(p.place)
		}
	}
}

func (p *watchpoint) began(batch *tuple.Batch, stepsBefore int64) {
	for _, w := range p.all() {
		if w.Began != nil {
			w.Began(p.place, *batch, stepsBefore)
		}
	}
}

// finishing is called before a task sends what its steps have emitted, and sent afterwards.
func (p *watchpoint) finishing(steps int64) (sent func()) {
	list := p.all()
	if len(list) == 0 {
		return func() {}
	}
	at := time.Now()
	return func() {
		for _, w := range list {
			if w.Finished != nil {
				w.Finished(p.place, steps, at)
			}
		}
	}
}

func (p *watchpoint) rejected(origin tuple.Origin, cause string) {
	for _, w := range p.all() {
		if w.Rejected != nil {
			w.Rejected(p.place, origin, cause)
		}
	}
}
