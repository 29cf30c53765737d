package hbase

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"
)

// A quorum is the ZooKeeper servers that know where HBase's are. gohbase's own lookup
// cannot be given up on, loses the cause of a failure, and can end the process.
type quorum struct {
	servers []string
	root    string
}

type silence struct{}

func (silence) Printf(string, ...any) {}

// errNoZooKeeper is a wrong address at the start of a run, and a cluster that is down later on.
var errNoZooKeeper = Refused("cannot reach ZooKeeper")

func (q quorum) metaServer(ctx context.Context) (string, error) {
	var meta pb.MetaRegionServer
	err := q.read(ctx, "meta-region-server", &meta)
	return addressOf(meta.GetServer()), err
}

func (q quorum) master(ctx context.Context) (string, error) {
	var master pb.Master
	err := q.read(ctx, "master", &master)
	return addressOf(master.GetMaster()), err
}

func addressOf(server *pb.ServerName) string {
	return net.JoinHostPort(server.GetHostName(), strconv.Itoa(int(server.GetPort())))
}

func (q quorum) read(ctx context.Context, name string, into proto.Message) error {
	conn, err := q.connect(ctx)
	if err != nil {
		return fmt.Errorf("%w at %s: %w", errNoZooKeeper, strings.Join(q.servers, ","), err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	content, _, err := conn.Get(path.Join(q.root, name))
	if errors.Is(err, zk.ErrNoNode) {
		if exists, _, err := conn.Exists(q.root); err == nil && !exists {
			others, _, _ := conn.Children("/")
			return Refused("ZooKeeper has no %s, only %q under /. Put HBase's zookeeper.znode.parent at the end of the URL", q.root, others)
		}
		return fmt.Errorf("ZooKeeper has no %s, so HBase is not running", path.Join(q.root, name))
	} else if err != nil {
		return fmt.Errorf("cannot read %s in ZooKeeper: %w", path.Join(q.root, name), err)
	}
	// A marker and the writer's name, with its length, come before the message.
	const marker, header = 0xff, 5
	if len(content) > header && content[0] == marker {
		content = content[min(len(content), header+int(binary.BigEndian.Uint32(content[1:]))):]
	}
	if message, found := bytes.CutPrefix(content, []byte("PBUF")); !found || proto.Unmarshal(message, into) != nil {
		return fmt.Errorf("%s in ZooKeeper names no server", path.Join(q.root, name))
	}
	return nil
}

// connect returns a session, or fails as soon as every server has. It asks each a moment after the
// one before, because the library waits ten session timeouts for a frozen one before it tries the next.
func (q quorum) connect(ctx context.Context) (_ *zk.Conn, err error) {
	const stagger = 500 * time.Millisecond
	ctx, cancel := context.WithTimeoutCause(ctx, sessionPatience, errors.New("what listens there does not answer as ZooKeeper does"))
	defer cancel()
	sessions, failures := make(chan *zk.Conn), make(chan error, len(q.servers))
	for asked, failed := 0, 0; failed < len(q.servers); {
		if asked < len(q.servers) {
			go offerSession(ctx, q.servers[asked], sessions, failures)
			asked++
		}
		select {
		case conn := <-sessions:
			return conn, nil
		case err = <-failures:
			failed++
		case <-time.After(stagger):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return nil, err
}

const sessionPatience = 8 * time.Second

// offerSession sends a session with one server, or one failure, unless ctx ends first.
func offerSession(ctx context.Context, server string, sessions chan<- *zk.Conn, failures chan<- error) {
	var failed sync.Once
	fail := func(err error) { failed.Do(func() { failures <- err }) }
	dial := func(network, address string, timeout time.Duration) (net.Conn, error) {
		conn, err := net.DialTimeout(network, address, 3*timeout)
		if err != nil {
			fail(err)
		}
		return conn, err
	}
	conn, events, err := zk.Connect([]string{server}, sessionPatience, zk.WithLogger(silence{}), zk.WithDialer(dial),
		zk.WithMaxBufferSize(1<<20), zk.WithHostProvider(&byName{server: server}))
	if err != nil {
		fail(err)
		return
	}
	for ready := (chan<- *zk.Conn)(nil); ; {
		select {
		case event := <-events:
			if event.State == zk.StateHasSession {
				ready = sessions
			}
		case ready <- conn:
			return
		case <-ctx.Done():
			conn.Close()
			return
		}
	}
}

// byName leaves a server's name to the dialer. The library's own provider looks it up with no deadline.
type byName struct {
	server string
	tried  bool
}

func (*byName) Init([]string) error { return nil }
func (*byName) Len() int            { return 1 }
func (*byName) Connected()          {}

func (p *byName) Next() (server string, again bool) {
	again, p.tried = p.tried, true
	return p.server, again
}
