// Package server carries the API: on a state folder's socket, which only its owner can
// reach, and on network addresses, where a guard decides who is answered.
package server

import (
	"context"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	headerTimeout  = 10 * time.Second
	requestTimeout = 30 * time.Second // For the headers and the body. An answer may take any time.
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// grace is how long answers under way may take at the end. A slow reader, such as a pager, must not keep the host alive.
	grace = 5 * time.Second
)

type connKey struct{}

// Serve answers until stop is called.
func Serve(listener net.Listener, routes http.Handler) (stop func()) {
	server := &http.Server{
		Handler: routes, ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: log.New(panicLog{}, "", 0),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
	go func() { _ = server.Serve(listener) }() // It returns only when stopped.
	return func() {
		// Only the last bytes of answers are left by now, and Shutdown also waits for a browser's spare connections.
		ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	}
}

// A panicLog drops what net/http says of clients' faults, or any port scanner could fill the log.
type panicLog struct{}

func (panicLog) Write(line []byte) (int, error) {
	if text := string(line); strings.HasPrefix(text, "http: panic") {
		slog.Error(strings.TrimSpace(text))
	}
	return len(line), nil
}
