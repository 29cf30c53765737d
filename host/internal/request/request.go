package request

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
)

// maxRequestBytes keeps what is collected for one request well within the limit of a message.
const maxRequestBytes = 64 << 20

var errOver = errors.New("its request is over")

// A Request is one call. Any goroutine may answer or fail it, and the first to do so decides.
type Request struct {
	Args []byte
	// Held has what collectors keep of it, by task. So that is freed with the request, however it ends.
	Held sync.Map

	number   int64 // Among its function's, from 1.
	root     acker.Edge
	desk     *Desk
	function *function
	began    time.Time
	ticket   int64 // It names the request in return-info.
	answer   atomic.Pointer[answer]
	news     chan struct{}

	// The desk's lock guards these.
	bytes  int
	window *Window // Nil while it is in the queue.

	// These are the caller's.
	acker *acker.Acker
	stage int
	open  acker.Edge // An edge of the present tree.
}

type answer struct {
	result  []byte
	failure *Error
}

func newRequest(d *Desk, f *function, args []byte) *Request {
	r := &Request{Args: args, desk: d, function: f, began: time.Now(), news: make(chan struct{}, 1)}
	r.acker = acker.New(r.wake)
	r.root = r.startTree()
	return r
}

// Of returns the request that a tuple descends from, or nil if there is no single one.
func Of(origin tuple.Origin) *Request {
	r, _ := origin.Tree.Label().(*Request)
	return r
}

// Answer gives the request its result.
func (r *Request) Answer(result []byte) { r.conclude(&answer{result: result}) }

// Fail ends the request without a result.
func (r *Request) Fail(failure *Error) { r.conclude(&answer{failure: failure}) }

// FailWith ends the request with the first line of a bolt's error. A traceback is for the log, not for the caller.
func (r *Request) FailWith(cause error) {
	line, _, _ := strings.Cut(cause.Error(), "\n")
	r.Fail(Failed("%s", line))
}

// Over reports whether the request has been answered or has failed.
func (r *Request) Over() bool { return r.answer.Load() != nil }

// Failed reports whether the request has ended without a result, so that its tuples can be dropped.
func (r *Request) Failed() bool {
	a := r.answer.Load()
	return a != nil && a.failure != nil
}

// Charge counts memory that a collector holds for the request. If that is too much, the request fails.
func (r *Request) Charge(bolt string, bytes int) {
	r.desk.mu.Lock()
	defer r.desk.mu.Unlock()
	if r.Over() {
		return
	}
	if r.bytes+bytes > maxRequestBytes {
		r.Fail(Failed("bolt %q: what is collected for one request is over the limit of %d MiB", bolt, maxRequestBytes>>20))
	} else if refusal := r.desk.charge(r, bytes); refusal != nil {
		r.Fail(refusal)
	}
}

func (r *Request) conclude(a *answer) {
	if r.answer.CompareAndSwap(nil, a) {
		r.wake()
	}
}

func (r *Request) wake() {
	select {
	case r.news <- struct{}{}:
	default:
	}
}

func (r *Request) startTree() acker.Edge {
	r.open = r.acker.Start(1, time.Time{}, r).Tree(0).Open()
	return r.open
}

func (r *Request) await(ctx context.Context) *answer {
	timeout := time.NewTimer(r.function.Timeout)
	defer timeout.Stop()
	for !r.Over() {
		select {
		case <-r.news:
			r.advance()
		case <-timeout.C:
			r.Fail(errorf(http.StatusGatewayTimeout, "SERVER_TIMEOUT", "there was no answer within %s (%s)", r.function.Timeout, component.RequestTimeoutKey))
		case <-ctx.Done():
			r.Fail(Unavailable("the request was cancelled"))
		}
	}
	r.open.Fail(errOver) // A multilang bolt's tuples are kept while their tree is waited for.
	return r.answer.Load()
}

// advance acts on a tree that has ended.
func (r *Request) advance() {
	if r.Over() {
		return
	}
	for _, outcome := range r.acker.Collect(time.Time{}) {
		switch path := r.window.Path; {
		case outcome.Failure != nil:
			r.FailWith(outcome.Failure)
		case r.stage < len(path.stages):
			r.beginStage(path)
		case len(path.Strays) == 0: // Or else a result may yet come outside the tree, as in Storm.
			r.Fail(Failed(`all of the request's tuples were processed, and none reached a "return" bolt`))
		}
	}
}

// beginStage tells the next collectors that they have all of the request's tuples.
func (r *Request) beginStage(path *Path) {
	for _, stray := range path.Strays {
		if stray.since(r.began) {
			r.Fail(Failed("bolt %q emits tuples that are not anchored, so nothing tells when all of a request's have arrived", stray.Bolt))
			return
		}
	}
	held := r.startTree()
	for _, collector := range path.stages[r.stage] {
		collector.complete(r, held.Tree)
	}
	r.stage++
	held.Ack()
}
