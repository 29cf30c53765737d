// Package server carries the API.
package server

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// Serve answers until stop is called, after which routes is no longer in use. A route that streams ends with its request's context.
func Serve(listener net.Listener, routes http.Handler) (stop func()) {
	var inUse sync.RWMutex
	var stopped bool
	serving, endStreams := context.WithCancel(context.Background())
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return serving }}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		inUse.RLock()
		defer inUse.RUnlock()
		if stopped {
			panic(http.ErrAbortHandler)
		}
		routes.ServeHTTP(w, request)
	})
	go func() { _ = server.Serve(listener) }() // It returns only when stopped.
	return func() {
		endStreams()
		// A reader that is slow, such as a pager, must not keep the host from ending.
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
		inUse.Lock()
		defer inUse.Unlock()
		stopped = true
	}
}
