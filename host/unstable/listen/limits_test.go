package listen

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a listener in memory, so that the test's clock can run ahead.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) send(request string) net.Conn {
	client, served := net.Pipe()
	p <- served
	_, _ = io.WriteString(client, request) // It may be refused.
	return client
}

// servePipes has room for one connection.
func servePipes(t *testing.T, route http.HandlerFunc) pipes {
	p := make(pipes)
	t.Cleanup(Serve(limit(p, 1), route))
	return p
}

const wholeRequest = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"

func TestAClientThatStopsSendingIsDropped(t *testing.T) {
	for request, allowed := range map[string]time.Duration{
		"GET / HTTP/1.1\r\nHost: loc":                                        OpeningTimeout,
		"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nfig": RequestTimeout,
		"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n":                          idleTimeout,
	} {
		synctest.Test(t, func(t *testing.T) {
			p := servePipes(t, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.ReadAll(r.Body) })
			began := time.Now()
			_, _ = io.ReadAll(p.send(request))
			if took := time.Since(began); took != allowed {
				t.Errorf("%q was dropped after %s, want %s", request, took, allowed)
			}
		})
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failed := make(chan error)
		p := servePipes(t, func(w http.ResponseWriter, _ *http.Request) {
			_, err := w.Write(make([]byte, 1<<20))
			failed <- err
		})
		began := time.Now()
		p.send(wholeRequest)
		if err := <-failed; err == nil || time.Since(began) != stallTimeout {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}

func TestAnAnswerMayTakeAnyTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := servePipes(t, func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-time.After(time.Hour):
				_, _ = io.WriteString(w, "at last")
			case <-r.Context().Done():
			}
		})
		if answer, _ := io.ReadAll(p.send(wholeRequest)); !strings.HasSuffix(string(answer), "at last") {
			t.Errorf("the answer is %q", answer)
		}
	})
}

func TestConnectionsBeyondTheLimitAreRefusedUntilThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := servePipes(t, func(http.ResponseWriter, *http.Request) {})
		first := p.send("GET")
		if answer, _ := io.ReadAll(p.send(wholeRequest)); len(answer) > 0 {
			t.Errorf("the second was answered: %s", answer)
		}
		_ = first.Close()
		synctest.Wait()
		if answer, _ := io.ReadAll(p.send(wholeRequest)); !strings.Contains(string(answer), "200 OK") {
			t.Errorf("the third got %q", answer)
		}
	})
}
