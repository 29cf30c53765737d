package guest

import (
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// A link is the stream to the host. Any goroutine may use it.
type link struct {
	stream  grpc.ServerStream
	calls   chan *wire.Request // These two are closed when the host hangs up.
	answers chan *wire.Answer
	sending sync.Mutex

	stopping atomic.Bool
	skew     atomic.Int64 // How far the engine's clock is ahead of ours.
	actions  actions
}

func newLink(stream grpc.ServerStream) *link {
	l := &link{stream: stream, calls: make(chan *wire.Request, wire.CallsInFlight), answers: make(chan *wire.Answer, 1)}
	go l.receive()
	return l
}

func (l *link) receive() {
	defer close(l.calls)
	defer close(l.answers)
	for {
		request := new(wire.Request)
		if l.stream.RecvMsg(request) != nil {
			return
		}
		l.stopping.Store(request.Stopping)
		if !request.Now.IsZero() {
			l.skew.Store(int64(time.Until(request.Now)))
		}
		l.actions.startUpTo(request.Committed)
		if request.Answer != nil {
			l.answers <- request.Answer
		} else if request.Call != wire.NoCall {
			l.calls <- request
		}
	}
}

// send ignores a host that has gone, which receive notices.
func (l *link) send(m *wire.Message) {
	l.sending.Lock()
	defer l.sending.Unlock()
	if err := l.stream.SendMsg(m); status.Code(err) == codes.ResourceExhausted {
		exit(1, "what one call emits, stores and rejects is over the limit of %d MiB", wire.MaxMessageBytes>>20)
	}
}

func (l *link) ask(q wire.Question) (*wire.Answer, error) {
	l.send(&wire.Message{Question: &q})
	answer, ok := <-l.answers
	if !ok {
		answer = &wire.Answer{Err: "the host has gone"}
	}
	return answer, answer.Err.Err()
}

// actions are those of Task.AfterCommit. They run one at a time, in order.
type actions struct {
	mu      sync.Mutex
	waiting []func()
	started int64
	last    chan struct{} // Closed when all that were started have finished.
}

func (a *actions) add(action func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting = append(a.waiting, action)
}

func (a *actions) startUpTo(committed int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if committed <= a.started {
		return
	}
	due, earlier, done := a.waiting[:committed-a.started], a.last, make(chan struct{})
	a.waiting, a.started, a.last = a.waiting[len(due):], committed, done
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		for _, action := range due {
			action()
		}
	}()
}

func (a *actions) wait() {
	a.mu.Lock()
	last := a.last
	a.mu.Unlock()
	if last != nil {
		<-last
	}
}
