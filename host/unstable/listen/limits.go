package listen

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// stallTimeout is how long a client on the network may take nothing of its answer.
const stallTimeout = time.Minute

// mostConnections leaves the store and the subprocesses their files, whatever comes to an address or two.
func mostConnections() int64 {
	const most = 10_000
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) != nil {
		return most
	}
	return int64(min(most, files.Cur/3))
}

// A limitedListener hangs up on connections beyond a number, and on clients that stop reading.
type limitedListener struct {
	net.Listener
	room atomic.Int64
}

func limit(listener net.Listener, connections int64) net.Listener {
	l := &limitedListener{Listener: listener}
	l.room.Store(connections)
	return l
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		limited := &limitedConn{Conn: conn, release: sync.OnceFunc(func() { l.room.Add(1) })}
		if l.room.Add(-1) >= 0 {
			return limited, nil
		}
		_ = limited.Close() // Nothing was sent that could be lost.
	}
}

type limitedConn struct {
	net.Conn
	release func()
}

// Write has a limit of its own, since one on the whole answer would cut off a tap.
func (c *limitedConn) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

func (c *limitedConn) Close() error {
	c.release()
	return c.Conn.Close()
}

// SetLinger is that of net.TCPConn.
func (c *limitedConn) SetLinger(seconds int) error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.SetLinger(seconds)
	}
	return errors.ErrUnsupported
}

// CloseWrite lets net/http get a refusal through to a client that is still sending.
func (c *limitedConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return errors.ErrUnsupported
}
