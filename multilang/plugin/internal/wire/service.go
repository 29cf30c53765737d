// Package wire is what the host and a plugin say to each other.
//
// go-plugin connects them, and one gRPC stream carries Requests one way and
// Messages the other, as msgpack. Tuples, state and rows are packed into byte
// strings, so nothing is reflected on for each of them.
package wire

import (
	"context"
	"errors"

	goplugin "github.com/hashicorp/go-plugin"
	"github.com/vmihailenco/msgpack/v5"
	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
)

const (
	// MaxMessageBytes limits all that one call emits, stores and rejects.
	MaxMessageBytes = 256 << 20
	// CallsInFlight keeps a plugin from waiting while the host takes a result and sends more.
	CallsInFlight = 2

	// Whole batches fit in these, so neither side stops to wait for the other's acknowledgement.
	windowBytes = 8 << 20
	bufferBytes = 256 << 10

	service, method = "topohost.Component", "Run"
)

// Handshake tells a plugin of ours from any other program. Adding a field to a message needs no new version.
var Handshake = goplugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "TOPOHOST_PLUGIN", MagicCookieValue: "component"}

// The codec is chosen by name, because go-plugin's own services share the server and need protobuf.
type codec struct{}

func init() { encoding.RegisterCodec(codec{}) }

func (codec) Name() string                       { return "topohost" }
func (codec) Marshal(v any) ([]byte, error)      { return msgpack.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return msgpack.Unmarshal(data, v) }

// NewServer returns a plugin's gRPC server.
func NewServer(options []grpc.ServerOption) *grpc.Server {
	const anySize = 1<<31 - 1
	return grpc.NewServer(append(options,
		grpc.StaticStreamWindowSize(windowBytes), grpc.StaticConnWindowSize(windowBytes),
		grpc.ReadBufferSize(bufferBytes), grpc.WriteBufferSize(bufferBytes),
		grpc.MaxRecvMsgSize(anySize), grpc.MaxSendMsgSize(MaxMessageBytes))...)
}

// DialOptions match NewServer.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(windowBytes),
		grpc.WithReadBufferSize(bufferBytes), grpc.WithWriteBufferSize(bufferBytes),
	}
}

// Plugins returns what both sides give go-plugin. The host has no serve.
func Plugins(serve func(grpc.ServerStream) error) goplugin.PluginSet {
	return goplugin.PluginSet{service: &streamPlugin{serve: serve}}
}

// Open returns the host's end of the stream.
func Open(client goplugin.ClientProtocol) (grpc.ClientStream, error) {
	dispensed, err := client.Dispense(service)
	stream, ok := dispensed.(grpc.ClientStream)
	if err == nil && !ok {
		err = errors.New("there is no stream")
	}
	return stream, err
}

type streamPlugin struct {
	goplugin.NetRPCUnsupportedPlugin
	serve func(grpc.ServerStream) error
}

func (p *streamPlugin) describe() grpc.StreamDesc {
	return grpc.StreamDesc{
		StreamName: method, ServerStreams: true, ClientStreams: true,
		Handler: func(_ any, stream grpc.ServerStream) error { return p.serve(stream) },
	}
}

func (p *streamPlugin) GRPCServer(_ *goplugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(&grpc.ServiceDesc{ServiceName: service, Streams: []grpc.StreamDesc{p.describe()}}, nil)
	return nil
}

// GRPCClient ignores go-plugin's context, which ends with the process, so that the last messages are still read.
func (p *streamPlugin) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	description := p.describe()
	return conn.NewStream(context.Background(), &description, "/"+service+"/"+method,
		grpc.CallContentSubtype(codec{}.Name()), grpc.MaxCallRecvMsgSize(MaxMessageBytes))
}
