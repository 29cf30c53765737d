package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/topohost/topohost/adapters/internal/secure"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// A server is the options that say where Redis is.
type server struct {
	url     *option.Value
	tls     secure.Options
	options *goredis.Options
}

func (s *server) declareServer(spec *option.Spec) {
	spec.Name(&s.url, "url", "The server, or any node of a cluster, such as redis://localhost:6379.").Required().Tolerate(nil).
		More(`In full it is "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]", or "rediss://…" for TLS.`)
	s.tls.Declare(spec)
}

func (s *server) planServer(plan *component.Plan) {
	if s.tls.Plan(plan); s.url == nil {
		return
	}
	o, err := goredis.ParseURL(s.url.Text)
	// A password with one of these marks in it ends the address early, and the rest of it would be shown as something else.
	_, location, _ := strings.Cut(s.url.Text, "://")
	if end := strings.IndexAny(location, "/?#"); err != nil || o.Network != "tcp" || end >= 0 && strings.Contains(location[end:], "@") {
		plan.Problem(s.url, `In a password, write "/" as %2F, "?" as %3F, "#" as %23 and "%" as %25.`,
			`"url" must be such as redis://localhost:6379/0, or rediss://… for TLS`)
		return
	}
	if s.tls.Config != nil {
		o.TLSConfig = s.tls.Config
	} else if o.TLSConfig != nil && s.tls.Given != nil && strings.EqualFold(s.tls.Given.Text, "false") {
		plan.Problem(s.tls.Given, "Use redis://, or leave this out.", `"tls" is false, but rediss:// asks for it`)
	} else if o.TLSConfig != nil {
		o.TLSConfig.ServerName = "" // So that each node of a cluster is checked against its own address.
	}
	// The host does the retrying, so that it can say what it waits for.
	o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled = -1, 1, true
	o.Protocol, o.DisableIdentity, o.PipelinePoolSize = 2, true, -1
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	o.ReadTimeout = cmp.Or(o.ReadTimeout, 5*time.Second)
	s.options = o
}

// where names the server in a message, without its password.
func (s *server) where() string {
	if s.options.DB != 0 {
		return fmt.Sprintf("Redis at %s/%d", s.options.Addr, s.options.DB)
	}
	return "Redis at " + s.options.Addr
}

// A client is connected to one server or to a cluster.
type client struct {
	goredis.UniversalClient
	server  *server
	cluster *goredis.ClusterClient // Or nil.
}

// The library would print each failure that it also returns.
var silence = sync.OnceFunc(logging.Disable)

// connect checks the address and the password. connections is the most calls that will be made at once.
func (s *server) connect(ctx context.Context, connections int) (*client, error) {
	silence()
	o := *s.options
	o.PoolSize = connections + 1
	c := &client{UniversalClient: goredis.NewClient(&o), server: s}
	hello, err := c.Do(ctx, "HELLO", 2).Slice()
	if isReply(err, "unknown command") { // As from a proxy.
		err = c.Ping(ctx).Err()
	}
	switch mode := member(hello, "mode"); {
	case o.TLSConfig != nil && errors.Is(err, context.DeadlineExceeded):
		err = errors.New("it gave no answer in time. Check that it takes TLS at that port")
	case o.TLSConfig == nil && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)):
		err = errors.New("it closed the connection. If it wants TLS, use rediss://")
	case err != nil && !isPassing(err):
	case mode == "sentinel":
		err = errors.New("it is a Sentinel, which is not supported. Give the address of the master")
	case mode == "cluster":
		_ = c.Close() // It has only said hello.
		c.cluster = goredis.NewClusterClient(&goredis.ClusterOptions{
			Addrs: []string{o.Addr}, Username: o.Username, Password: o.Password, TLSConfig: o.TLSConfig, ClientName: o.ClientName,
			DialTimeout: o.DialTimeout, ReadTimeout: o.ReadTimeout, WriteTimeout: o.WriteTimeout, DialerRetries: 1, ContextTimeoutEnabled: true,
			Protocol: 2, DisableIdentity: true, PoolSize: o.PoolSize, PipelinePoolSize: -1, MaintNotificationsConfig: s.options.MaintNotificationsConfig,
		})
		c.UniversalClient = c.cluster
		return c, nil
	default:
		return c, nil
	}
	_ = c.Close() // The other error says more.
	return nil, c.explain(err)
}

// member returns what follows name in a reply of names and values, or nil.
func member(reply []any, name string) any {
	for i := 0; i+1 < len(reply); i += 2 {
		if reply[i] == name {
			return reply[i+1]
		}
	}
	return nil
}

// isReply reports whether Redis answered with an error that starts with one of words.
func isReply(err error, words ...string) bool {
	for _, word := range words {
		if goredis.HasErrorPrefix(err, word) {
			return true
		}
	}
	return false
}

// isPassing reports whether a server that is rightly set up can give this error for a while.
func isPassing(err error) bool {
	return isReply(err, "LOADING", "BUSY", "OOM", "MISCONF", "NOREPLICAS", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN")
}

// isAboutKey reports whether the user may run a command, but not on its key.
func isAboutKey(err error) bool {
	return isReply(err, "NOPERM") && strings.Contains(err.Error(), "permissions to access")
}

// explain names the server, and the way out if there is a usual one.
func (c *client) explain(err error) error {
	var timeout net.Error
	switch {
	case isReply(err, "NOAUTH"):
		err = errors.New(`it wants a password. Put that in "url", between a colon and an "@" before the host`)
	case isReply(err, "WRONGPASS"):
		err = errors.New("it refused the user or the password")
	case isReply(err, "OOM"):
		err = errors.New("it is out of memory. Delete keys or raise its maxmemory, and writing goes on")
	case isReply(err, "READONLY"):
		err = errors.New("it is a replica, which takes no writes")
	case errors.As(err, &timeout) && timeout.Timeout():
		err = fmt.Errorf("it gave no answer in time (%w)", err)
	case errors.Is(err, io.EOF):
		err = errors.New("it closed the connection")
	}
	return fmt.Errorf("%s: %w", c.server.where(), err)
}

// unavailable is explain for a call that is to be made again.
func (c *client) unavailable(ctx context.Context, err error) error {
	if c.cluster != nil {
		c.cluster.ReloadState(ctx) // A replica may have taken over.
	}
	return component.Unavailable{Cause: c.explain(err)}
}

// send runs commands in a pipeline. Each then has its own reply or error.
func (c *client) send(ctx context.Context, commands [][]any) []*goredis.Cmd {
	pipeline, replies := c.Pipeline(), make([]*goredis.Cmd, len(commands))
	for i, command := range commands {
		replies[i] = pipeline.Do(ctx, command...)
	}
	_, err := pipeline.Exec(ctx)
	for _, reply := range replies {
		if reply.Err() == nil && reply.Val() == nil { // It was not sent.
			reply.SetErr(err)
		}
	}
	return replies
}
