package listen

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/unstable/api"
)

// grace is how long answers under way may take at the end. A slow reader, such as a pager, must not keep the host alive.
const grace = 5 * time.Second

// A Lease lends the routes of one run to listeners, which may outlast it.
type Lease struct {
	mu       sync.Mutex
	ended    bool
	underWay map[*http.Request]context.CancelFunc
	answered sync.WaitGroup
}

// Lend returns routes that are in use only until End. One that streams must end with its request's context.
func (l *Lease) Lend(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		ctx, cancel := context.WithCancel(request.Context())
		defer cancel()
		if !l.enter(request, cancel) {
			reply.Fail(w, api.Errorf(http.StatusServiceUnavailable, "the topology is stopping"))
			return
		}
		defer l.leave(request)
		routes.ServeHTTP(w, request.WithContext(ctx))
	})
}

func (l *Lease) enter(request *http.Request, cancel context.CancelFunc) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return false
	} else if l.underWay == nil {
		l.underWay = map[*http.Request]context.CancelFunc{}
	}
	l.underWay[request] = cancel
	l.answered.Add(1)
	return true
}

func (l *Lease) leave(request *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.underWay, request)
	l.answered.Done()
}

// End returns once the routes are no longer in use.
func (l *Lease) End() {
	l.mu.Lock()
	l.ended = true
	for _, cancel := range l.underWay {
		cancel()
	}
	l.mu.Unlock()
	defer time.AfterFunc(grace, l.hangUp).Stop()
	l.answered.Wait()
}

func (l *Lease) hangUp() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for request := range l.underWay {
		hangUp(request)
	}
}
