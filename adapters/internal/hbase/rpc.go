package hbase

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"github.com/tsuna/gohbase/region"
	"google.golang.org/protobuf/proto"
)

// A request is one RPC for gohbase's connection to a server.
type request struct {
	hrpc.Call // The methods that place a call in a region are not used.

	method            string
	message, reply    proto.Message
	cells, replyCells []byte // What follows each, in the layout of appendCell.

	ctx    context.Context
	result chan hrpc.RPCResult
}

func (r *request) Name() string                    { return r.method }
func (r *request) Context() context.Context        { return r.ctx }
func (r *request) ResultChan() chan hrpc.RPCResult { return r.result }
func (r *request) ToProto() proto.Message          { return r.message }
func (r *request) NewResponse() proto.Message      { return r.reply }
func (r *request) CellBlocksEnabled() bool         { return len(r.cells) > 0 }

func (r *request) SerializeCellBlocks() (proto.Message, [][]byte, uint32) {
	return r.message, [][]byte{r.cells}, uint32(len(r.cells))
}

func (r *request) DeserializeCellBlocks(_ proto.Message, cells []byte) (uint32, error) {
	r.replyCells = cells
	return uint32(len(cells)), nil
}

type endpoint struct {
	address string
	service region.ClientType
}

// connections holds one to each server.
type connections struct {
	user string

	mu   sync.Mutex
	open map[endpoint]hrpc.RegionClient
}

// gohbase logs what its errors then repeat.
var silenceLibrary = sync.OnceFunc(func() { logrus.SetOutput(io.Discard) })

var errSilent = fmt.Errorf("it gave no answer for %s", Timeout)

// call makes a request once. A connection that fails or falls silent is dropped.
func (c *connections) call(ctx context.Context, to endpoint, r *request) error {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, errSilent)
	defer cancel()
	conn := c.get(to)
	r.ctx, r.result = ctx, make(chan hrpc.RPCResult, 1)
	err := conn.Dial(ctx)
	if err == nil {
		go conn.QueueRPC(r) // Its write can block until the connection is closed.
		select {
		case result := <-r.result:
			err = result.Error
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		c.drop(to, conn)
		return fmt.Errorf("the server %s: %w", to.address, context.Cause(ctx))
	case errors.As(err, new(region.ServerError)):
		c.drop(to, conn)
		if !javaException.MatchString(err.Error()) {
			return explainHangUp(ctx, to.address)
		}
	}
	return fromJava(err.Error())
}

func (c *connections) get(to endpoint) hrpc.RegionClient {
	c.mu.Lock()
	defer c.mu.Unlock()
	if silenceLibrary(); c.open[to] == nil {
		const unbatched, neverIdle = 1, 24 * time.Hour // call has its own deadline.
		c.open[to] = region.NewClient(to.address, to.service, unbatched, 0, c.user, neverIdle, nil)
	}
	return c.open[to]
}

func (c *connections) drop(to endpoint, conn hrpc.RegionClient) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn.Close(); c.open[to] == conn {
		delete(c.open, to)
	}
}

func (c *connections) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.open {
		conn.Close()
	}
	clear(c.open)
	return nil
}

// errHungUp is worth another try at once: servers close connections that are idle.
var errHungUp = errors.New("it closed the connection")

// explainHangUp connects by hand, because gohbase says only that its client is closed.
func explainHangUp(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("cannot reach the server %s: %w", address, err)
	}
	defer conn.Close()
	// A server that minds simple authentication says so in answer to the greeting. Any other stays silent.
	header, _ := proto.Marshal(&pb.ConnectionHeader{ServiceName: proto.String(string(region.RegionClient))})
	_ = conn.SetDeadline(time.Now().Add(300 * time.Millisecond))
	_, _ = conn.Write(append(binary.BigEndian.AppendUint32([]byte("HBas\x00\x50"), uint32(len(header))), header...))
	if answer, _ := io.ReadAll(io.LimitReader(conn, 4096)); strings.Contains(string(answer), "Authentication is required") {
		return Refused("the cluster is secured with Kerberos, which hbase:// cannot do. Use its REST gateway, as hbase+http://HOST:PORT")
	}
	return fmt.Errorf("the server %s: %w", address, errHungUp)
}
