package main

import (
	"net"
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/topohost/topohost/cmd/internal/services"
)

// A redisServer is one test's own, since it starts in milliseconds.
type redisServer struct {
	*goredis.Client
	t       *testing.T
	cluster *services.Cluster
	server  services.Server
	url     string
}

func openServices(t *testing.T) *services.Cluster {
	t.Helper()
	needPrograms(t, "redis-server", "redis-cli", "ps")
	c, err := services.Open(t.TempDir(), "")
	must(t, err)
	t.Cleanup(func() { must(t, c.Discard()) })
	return c
}

func startRedis(t *testing.T) *redisServer { return startRedisIn(t, openServices(t), "redis") }

func startRedisIn(t *testing.T, c *services.Cluster, name string, args ...string) *redisServer {
	t.Helper()
	r := &redisServer{goredis.NewClient(&goredis.Options{Addr: c.Address(name)}), t, c, services.RedisNamed(name, args...), "redis://" + c.Address(name)}
	t.Cleanup(func() { _ = r.Close() })
	r.start()
	return r
}

func (r *redisServer) start() { must(r.t, r.cluster.Start(r.t.Context(), r.server)) }
func (r *redisServer) kill()  { r.cluster.Kill(r.server) }

func (r *redisServer) do(command ...any) any {
	r.t.Helper()
	reply, err := r.Do(r.t.Context(), command...).Result()
	must(r.t, err)
	return reply
}

func runRedisScripts(t *testing.T, r *redisServer) {
	params := scriptParams(t, "testdata/redis", "json", "REDIS="+r.url)
	host, port, _ := net.SplitHostPort(r.Options().Addr)
	params.Cmds["cli"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(ts.Exec("redis-cli", append([]string{"-c", "-e", "-h", host, "-p", port}, args...)...))
	}
	testscript.Run(t, params)
}

func TestRedisScripts(t *testing.T) {
	t.Parallel()
	runRedisScripts(t, startRedis(t))
}
