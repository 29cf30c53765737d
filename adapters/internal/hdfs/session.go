package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/topohost/topohost/host/component"
)

// How long a server may be silent. A DataNode may be waiting for its disk.
const (
	nameNodePatience = 5 * time.Second
	dataNodePatience = 10 * time.Second
	stoppingPatience = 2 * time.Second
)

// A session is a client of one NameNode, with all its sockets. The library has
// no way to end a call, and leaks sockets after errors, so it is dropped whole.
type session struct {
	*hdfs.Client
	stopping func() bool
	ctx      context.Context // The life of the sockets.
	cancel   context.CancelFunc
}

// connect asks all NameNodes at once, so that a frozen one does not delay finding the active one.
func (c *Cluster) connect(stopping func() bool) (*session, error) {
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	sessions, failures := make([]*session, len(c.nameNodes)), make([]string, len(c.nameNodes))
	for i := range sessions {
		sessions[i] = &session{stopping: stopping}
		sessions[i].ctx, sessions[i].cancel = context.WithCancel(context.Background())
	}
	denials := make([]error, len(sessions))
	var active *session
	var first sync.Once
	var all sync.WaitGroup
	for i, s := range sessions {
		all.Go(func() {
			if err := s.open(c, options, c.nameNodes[i]); err != nil {
				denials[i] = c.whyNoLogin(s, c.nameNodes[i], err)
				failures[i] = c.nameNodes[i] + " " + c.whyNoNameNode(err)
				return
			}
			first.Do(func() {
				active = s
				for _, other := range sessions {
					if other != s {
						other.cancel()
					}
				}
			})
		})
	}
	all.Wait()
	for _, s := range sessions {
		if s != active {
			s.close()
		}
	}
	if denial := cmp.Or(denials...); active == nil && denial != nil {
		return nil, c.denied(denial)
	} else if active == nil {
		return nil, component.Unavailable{Cause: fmt.Errorf("%w %s: %s", ErrUnreachable, c.URL, strings.Join(failures, "; "))}
	}
	c.admitted.Store(true)
	return active, nil
}

func (s *session) open(c *Cluster, options hdfs.ClientOptions, address string) (err error) {
	options.Addresses = []string{address}
	options.NamenodeDialFunc = s.dialer("NameNode", nameNodePatience)
	options.DatanodeDialFunc = s.dialer("DataNode", dataNodePatience)
	if err := c.logIn(s.ctx, &options); err != nil {
		return err
	}
	if s.Client, err = hdfs.NewClient(options); err == nil {
		_, err = s.Stat("/") // Only an active NameNode answers this.
	}
	return err
}

func (s *session) close() {
	if s.cancel(); s.Client != nil {
		_ = s.Close() // Its socket is closed already.
	}
}

func (s *session) dialer(role string, patience time.Duration) func(context.Context, string, string) (net.Conn, error) {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		c := &socket{server: "the " + role + " at " + address, patience: patience, stopping: s.stopping}
		dialer := net.Dialer{Timeout: nameNodePatience}
		if s.stopping() {
			dialer.Timeout = stoppingPatience
		}
		var err error
		if c.Conn, err = dialer.DialContext(s.ctx, network, address); err != nil {
			return nil, &serverError{c.server, err}
		}
		c.release = context.AfterFunc(s.ctx, func() { _ = c.Conn.Close() })
		return c, nil
	}
}

// A socket fails when its server is silent for too long, however long the whole transfer takes.
type socket struct {
	net.Conn
	server   string
	patience time.Duration
	stopping func() bool
	release  func() bool
}

func (c *socket) Read(b []byte) (n int, err error) {
	err = c.persist(c.SetReadDeadline, func() (err error) {
		n, err = c.Conn.Read(b)
		return err
	})
	return n, err
}

func (c *socket) Write(b []byte) (n int, err error) {
	err = c.persist(c.SetWriteDeadline, func() error {
		more, err := c.Conn.Write(b[n:])
		n += more
		return err
	})
	return n, err
}

// persist waits in short steps, to notice that the run is stopping.
func (c *socket) persist(setDeadline func(time.Time) error, transfer func() error) error {
	const step = 500 * time.Millisecond
	for waited := step; ; waited += step {
		err := setDeadline(time.Now().Add(step))
		if err == nil {
			err = transfer()
		}
		if err == nil {
			return nil
		} else if !errors.Is(err, os.ErrDeadlineExceeded) || waited >= c.patience || waited >= stoppingPatience && c.stopping() {
			return &serverError{c.server, err}
		}
	}
}

// SetDeadline does nothing, because the library calls it to clear the deadlines.
func (c *socket) SetDeadline(time.Time) error { return nil }

func (c *socket) Close() error {
	c.release()
	return c.Conn.Close()
}
