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
var errNoZooKeeper = refusal("cannot reach ZooKeeper")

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
			return refusal(fmt.Sprintf("ZooKeeper has no %s, only %q under /. Put HBase's zookeeper.znode.parent at the end of the URL", q.root, others))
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

// connect returns a session, or fails as soon as every server has.
func (q quorum) connect(ctx context.Context) (*zk.Conn, error) {
	const patience = 8 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("what listens there does not answer as ZooKeeper does"))
	defer cancel()
	failures := make(chan error, len(q.servers))
	dial := func(network, address string, timeout time.Duration) (net.Conn, error) {
		conn, err := net.DialTimeout(network, address, 3*timeout)
		if err != nil && len(failures) < cap(failures) {
			failures <- err
		}
		return conn, err
	}
	conn, events, err := zk.Connect(q.servers, patience, zk.WithLogger(silence{}), zk.WithDialer(dial), zk.WithMaxBufferSize(1<<20),
		zk.WithHostProvider(&inTurn{servers: q.servers}))
	for failed := 0; err == nil; {
		select {
		case event := <-events:
			if event.State == zk.StateHasSession {
				return conn, nil
			}
		case failure := <-failures:
			if failed++; failed == len(q.servers) {
				err = failure
			}
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if conn != nil {
		go conn.Close() // It waits a second for a server that is not there.
	}
	return nil, err
}

// inTurn offers servers by name. The library's own provider fails if any one name cannot be resolved.
type inTurn struct {
	servers []string
	tried   int
}

func (*inTurn) Init([]string) error { return nil }
func (p *inTurn) Len() int          { return len(p.servers) }
func (*inTurn) Connected()          {}

func (p *inTurn) Next() (server string, again bool) {
	p.tried++
	return p.servers[(p.tried-1)%len(p.servers)], p.tried > len(p.servers)
}
