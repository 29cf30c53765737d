package listen

import (
	"context"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"
)

// How long a client may take.
const (
	OpeningTimeout = 10 * time.Second // For a TLS handshake, or the headers of a request.
	RequestTimeout = 30 * time.Second // For the headers and the body. An answer may take any time.
)

const (
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

type connKey struct{}

// hangUp closes the connection of a request that Serve is answering.
func hangUp(request *http.Request) {
	if conn, ok := request.Context().Value(connKey{}).(net.Conn); ok {
		_ = conn.Close() // The client may have been first.
	}
}

// Serve answers until stop is called.
func Serve(listener net.Listener, routes http.Handler) (stop func()) {
	server := &http.Server{
		Handler: routes, ReadHeaderTimeout: OpeningTimeout, ReadTimeout: RequestTimeout, IdleTimeout: idleTimeout,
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
