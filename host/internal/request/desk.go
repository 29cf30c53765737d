// Package request follows each DRPC request from its arrival to its one answer.
//
// A request waits in its function's queue until a spout takes it, and is then a tuple tree. When the
// tree is finished, none of its tuples is on the way, so the first collectors have all of theirs. They
// emit into a new tree, and so on for each stage. The caller's goroutine does this, and keeps the time.
package request

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/topohost/topohost/host/option"
)

// maxDeskBytes bounds the arguments of all unanswered requests, with what has been collected for them.
const maxDeskBytes = 512 << 20

// Terms are what a spout offers.
type Terms struct {
	Function   string
	Timeout    time.Duration
	MaxPending int // The most unanswered requests.
}

// A Desk takes the requests of a run. It outlasts the tasks, so requests can wait while those are replaced.
type Desk struct {
	functions map[string]*function
	refusal   func() *Error
	mark      []byte

	mu         sync.Mutex
	unanswered map[int64]*Request // By ticket.
	bytes      int
	taken      int // How many of them the tasks have.
	closed     bool
	released   chan struct{} // Wakes whoever waits for fewer.
}

type function struct {
	Terms
	queue      []*Request
	unanswered int
	numbered   int64
	windows    []*Window
}

// NewDesk returns a desk whose requests wait until a Window is opened. It takes none while refusal returns why.
func NewDesk(offered []Terms, refusal func() *Error) *Desk {
	d := &Desk{
		functions: map[string]*function{}, refusal: refusal, mark: newMark(),
		unanswered: map[int64]*Request{}, released: make(chan struct{}, 1),
	}
	for _, terms := range offered {
		d.functions[terms.Function] = &function{Terms: terms}
	}
	return d
}

// Call returns the result of a request, or why there is none. If ctx ends first, the request is dropped.
func (d *Desk) Call(ctx context.Context, name string, args []byte) ([]byte, *Error) {
	f := d.functions[name]
	if f == nil {
		return nil, d.unknown(name)
	}
	if refusal := d.refusal(); refusal != nil {
		return nil, refusal
	}
	r := newRequest(d, f, args)
	if refusal := d.admit(r); refusal != nil {
		return nil, refusal
	}
	defer d.release(r)
	answer := r.await(ctx)
	return answer.result, answer.failure
}

func (d *Desk) unknown(name string) *Error {
	hint := `This topology has no "drpc" spout.`
	if len(d.functions) > 0 {
		hint = option.Suggest(name, "The functions are", slices.Sorted(maps.Keys(d.functions)))
	}
	return errorf(http.StatusNotFound, "UNKNOWN_FUNCTION", "there is no function %.200q. %s", name, hint)
}

func (d *Desk) admit(r *Request) *Error {
	d.mu.Lock()
	defer d.mu.Unlock()
	f := r.function
	switch {
	case d.closed:
		return Stopping
	case f.unanswered >= f.MaxPending:
		return overloaded(`function %q has %d unanswered requests, which is its "max_pending"`, f.Function, f.MaxPending)
	}
	if refusal := d.charge(r, len(r.Args)); refusal != nil {
		return refusal
	}
	for r.ticket == 0 || d.unanswered[r.ticket] != nil {
		r.ticket = rand.Int64()
	}
	f.unanswered++
	f.numbered++
	r.number, d.unanswered[r.ticket], f.queue = f.numbered, r, append(f.queue, r)
	if len(f.windows) > 0 {
		f.windows[r.Home(len(f.windows))].Wake()
	}
	return nil
}

func (d *Desk) charge(r *Request, bytes int) *Error {
	if d.bytes+bytes > maxDeskBytes {
		return overloaded("the unanswered requests have reached the limit of %d MiB", maxDeskBytes>>20)
	}
	d.bytes, r.bytes = d.bytes+bytes, r.bytes+bytes
	return nil
}

func (d *Desk) release(r *Request) {
	d.mu.Lock()
	f, w := r.function, r.window
	delete(d.unanswered, r.ticket)
	f.unanswered--
	if d.bytes -= r.bytes; w == nil {
		f.queue = slices.DeleteFunc(f.queue, func(other *Request) bool { return other == r })
	} else {
		d.taken--
	}
	if d.taken == 0 || d.closed {
		select {
		case d.released <- struct{}{}:
		default:
		}
	}
	d.mu.Unlock()
	if w != nil {
		w.Settled(!r.Failed(), time.Since(r.began))
	}
}

// Finish takes no more requests, and waits for those that it has. If ctx ends first, they fail.
func (d *Desk) Finish(ctx context.Context) {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	d.await(ctx, func() bool { return len(d.unanswered) == 0 })
	d.Close()
}

// Close is Finish without the wait.
func (d *Desk) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	for _, r := range d.unanswered {
		r.Fail(Unavailable("the topology stopped before it had an answer"))
	}
}

// Drain closes the windows, so that new requests wait, and reports whether those that they took ended before ctx.
func (d *Desk) Drain(ctx context.Context) bool {
	d.mu.Lock()
	for _, f := range d.functions {
		f.windows = nil
	}
	d.mu.Unlock()
	return d.await(ctx, func() bool { return d.taken == 0 })
}

func (d *Desk) await(ctx context.Context, condition func() bool) bool {
	for {
		d.mu.Lock()
		holds := condition()
		d.mu.Unlock()
		if holds || ctx.Err() != nil {
			return holds
		}
		select {
		case <-d.released:
		case <-ctx.Done():
		}
	}
}

// A Window is where one task of a spout gets its requests.
type Window struct {
	Path *Path
	// Wake says that there is something to Take, and Settled that a request has ended. Any goroutine calls them.
	Wake    func()
	Settled func(answered bool, took time.Duration)

	desk     *Desk
	function *function
}

// Open adds a window for one of the desk's functions.
func (d *Desk) Open(function string, w *Window) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f := d.functions[function]
	w.desk, w.function, f.windows = d, f, append(f.windows, w)
}

// Take appends up to limit requests to dst. w may be nil.
func (w *Window) Take(dst []Turn, limit int) []Turn {
	if w == nil {
		return dst
	}
	d, f := w.desk, w.function
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(f.windows, w) {
		return dst
	}
	taken := f.queue[:min(limit, len(f.queue))]
	for _, r := range taken {
		r.window, dst = w, append(dst, Turn{r, r.root})
	}
	d.taken += len(taken)
	clear(taken)
	f.queue = f.queue[len(taken):]
	return dst
}
