package collect

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"regexp"
	"sync"
	"time"

	"github.com/topohost/topohost/host/unstable/listen"
)

const (
	connectionBytes = 16 << 10
	maxEventBytes   = 1 << 20
	// maxLongEvents is how many connections at once can be in an event of more than connectionBytes.
	maxLongEvents = 32
)

// A streamServer reads the TCP connections of one spout.
type streamServer struct {
	*relay
	access      listen.Access
	frame       framing
	longBuffers chan []byte     // Each is nil until it is needed.
	stopped     context.Context //nolint:containedctx // It lasts as long as the server.
	running     sync.WaitGroup
}

func (l *listener) serveStreams(r *relay, frame framing) (stop func(), err error) {
	withoutTickets(l.access.TLS)
	taken, err := l.listen(r.intake, "tcp", "tls")
	if err != nil {
		return nil, err
	}
	stopped, cancel := context.WithCancel(context.Background())
	s := &streamServer{relay: r, access: l.access, frame: frame, longBuffers: make(chan []byte, maxLongEvents), stopped: stopped}
	for range maxLongEvents {
		s.longBuffers <- nil
	}
	s.running.Go(func() { s.accept(taken) })
	return func() {
		cancel()
		_ = taken.Close() // Nothing is written to it.
		s.running.Wait()
	}, nil
}

func (s *streamServer) accept(taken net.Listener) {
	for {
		conn, err := taken.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			s.warn("cannot take a connection: %v", err)
			time.Sleep(retryPause)
			continue
		}
		s.running.Go(func() { s.serve(conn) })
	}
}

// serve closes in good order only when all that was sent is on disk. Any other end, even a crash, resets the connection.
func (s *streamServer) serve(conn net.Conn) {
	raw := conn
	if secured, is := conn.(*tls.Conn); is {
		raw = secured.NetConn()
	}
	defer raw.Close()
	defer context.AfterFunc(s.stopped, func() { _ = raw.Close() })() // That ends the reading.
	socket := raw.(interface{ SetLinger(seconds int) error })
	if socket.SetLinger(0) == nil && s.read(conn) && s.flush() == nil && socket.SetLinger(-1) == nil {
		_ = conn.Close() // The sender may not have waited.
	}
}

// read reports whether it got to the end.
func (s *streamServer) read(conn net.Conn) bool {
	sender := senderAt(conn.RemoteAddr().String())
	if !s.access.Admits(sender) {
		s.refuse(`refused a connection from %s, which "allow" does not have`, sender)
		return false
	}
	if secured, is := conn.(*tls.Conn); is {
		ctx, cancel := context.WithTimeout(s.stopped, listen.OpeningTimeout)
		defer cancel()
		if err := secured.HandshakeContext(ctx); errors.Is(err, context.DeadlineExceeded) {
			s.refuse("%s did not finish its TLS handshake within %v", sender, listen.OpeningTimeout)
			return false
		} else if err != nil {
			s.refuse("TLS with %s failed: %v", sender, err)
			return false
		}
	}
	err := (&stream{
		from: conn, sender: sender.String(), frame: s.frame, push: s.push, usual: make([]byte, connectionBytes), vet: vetStream,
		borrow: func() ([]byte, func()) { return s.borrow(conn) },
	}).read()
	if errors.Is(err, errForeign) {
		s.refuse("refused a connection from %s: %v", sender, err)
	}
	return err == nil
}

// borrow gives a sender only so long to finish its event, since others may be waiting for the buffer.
func (s *streamServer) borrow(conn net.Conn) (buffer []byte, giveBack func()) {
	if buffer = <-s.longBuffers; buffer == nil {
		buffer = make([]byte, maxEventBytes)
	}
	_ = conn.SetReadDeadline(time.Now().Add(listen.RequestTimeout)) // If it is closed, the next read says so.
	return buffer, func() {
		_ = conn.SetReadDeadline(time.Time{})
		s.longBuffers <- buffer
	}
}

var errForeign = errors.New("it speaks HTTP, TLS or another protocol than the spout does")

// requestLine is how any request of a browser starts, even one whose path would not fit in the buffer.
var requestLine = regexp.MustCompile(`^[A-Z]{1,20} [/*](\S* HTTP/\d\.\d\r\n|\S{1000})`)

// vetStream keeps out web pages, which can make a browser connect to any port but cannot choose its first bytes.
func vetStream(start []byte) error {
	if isBinary(start) || requestLine.Match(start) {
		return errForeign
	}
	return nil
}

// isBinary reports whether data starts as TLS and STUN do, and text does not.
func isBinary(data []byte) bool {
	c := data[0]
	return c < ' ' && c != '\t' && c != '\n' && c != '\r' && c != '\x1b'
}
