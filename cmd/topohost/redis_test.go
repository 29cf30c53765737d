package main

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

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
	pid     int
	ready   func() bool // If answering is not enough.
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
	r := &redisServer{
		Client: goredis.NewClient(&goredis.Options{Addr: c.Address(name)}),
		t:      t, cluster: c, server: services.RedisNamed(name, args...), url: "redis://" + c.Address(name),
	}
	t.Cleanup(func() { _ = r.Close() })
	r.start()
	return r
}

func (r *redisServer) start() {
	if must(r.t, r.cluster.Start(r.t.Context(), r.server)); r.ready != nil && !eventually(r.ready) {
		r.t.Fatalf("%s never gets ready", r.server.Name)
	}
	pid, err := os.ReadFile(r.cluster.Path(r.server.Name + ".pid"))
	must(r.t, err)
	r.pid, err = strconv.Atoi(string(pid))
	must(r.t, err)
}

func (r *redisServer) kill() {
	must(r.t, syscall.Kill(r.pid, syscall.SIGKILL)) // By the time that Kill has found it, a short run is over.
	r.cluster.Kill(r.server)
}

func (r *redisServer) do(command ...any) any {
	r.t.Helper()
	reply, err := r.Do(r.t.Context(), command...).Result()
	must(r.t, err)
	return reply
}

func runRedisScripts(t *testing.T, r *redisServer, only ...string) {
	params := scriptParams(t, "testdata/redis", "json", "REDIS="+r.url)
	if only != nil {
		params.Dir, params.Files = "", only
	}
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

func TestWhatIsWrongWithRedisIsSaidAtTheStart(t *testing.T) {
	t.Parallel()
	c, files := openServices(t), newProject(t, "json")
	files.writeCertificate("own", time.Now().Add(time.Hour))
	certificate := filepath.Join(files.dir, "own.crt")
	server := startRedisIn(t, c, "redis", "--tls-port", c.Port("tls"), "--tls-auth-clients", "no",
		"--tls-cert-file", certificate, "--tls-key-file", filepath.Join(files.dir, "own.key"))
	replica := startRedisIn(t, c, "replica", "--replicaof", "127.0.0.1", c.Port("redis"))
	server.do("SET", "text", "x")
	server.do("ACL", "SETUSER", "narrow", "on", ">open-sesame", "~k*", "+@all", "-@read")
	server.do("ACL", "SETUSER", "least", "on", ">open/sesame", "~k*", "~topohost:*", "+eval", "+evalsha", "+get", "+set", "+llen", "+rpush")
	server.do("CONFIG", "SET", "requirepass", "open-sesame")
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = silent.Close() })

	const (
		lines  = `"spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}}, `
		store  = lines + `"bolts": {"b": {"use": "redis", "inputs": ["in"], "with": {"type": "list", OPTIONS}}}`
		lookup = lines + `"bolts": {"b": {"use": "redis-lookup", "inputs": ["in"], "with": {"type": "list", OPTIONS}}}`
		spout  = `"spouts": {"in": {"use": "redis", "with": {OPTIONS}}}, "bolts": {"b": {"use": "log", "inputs": ["in"]}}`
	)
	all, address := []string{store, lookup, spout}, c.Address("redis")
	for name, f := range map[string]struct {
		topologies         []string
		url, options, want string
	}{
		"nothing listens": {all, "redis://:open-sesame@" + c.Address("unused"), `"key": "k"`, `Redis at 127.0.0.1:\d+: .*connection refused`},
		"silent":          {all[:1], "redis://" + silent.Addr().String() + "?read_timeout=100ms", `"key": "k"`, `it gave no answer in time`},
		"no password":     {all[:1], server.url, `"key": "k"`, `it wants a password`},
		"wrong password":  {all, "redis://:shut-sesame@" + address, `"key": "k"`, `it refused the user or the password`},
		"no database":     {all[:1], "redis://:open-sesame@" + address + "/99", `"key": "k"`, `DB index is out of range`},
		"wrong type":      {all, "redis://:open-sesame@" + address, `"key": "text"`, `the key "text" holds another type`},
		"may not":         {all, "redis://narrow:open-sesame@" + address, `"key": "k{line}"`, `NOPERM`},
		"replica":         {all[:1], replica.url, `"key": "k"`, `it is a replica`},
		"wants TLS":       {all[:1], "redis://" + c.Address("tls"), `"key": "k"`, `If it wants TLS, use rediss://`},
		"has no TLS":      {all[:1], "rediss://" + silent.Addr().String() + "?dial_timeout=100ms", `"key": "k"`, `Check that it takes TLS`},
		"untrusted":       {all[:1], "rediss://:open-sesame@" + c.Address("tls"), `"key": "k"`, `certificate`},
		"works":           {all[:1], "rediss://least:open%2Fsesame@" + c.Address("tls"), `"key": "k{line}", "tls": {"ca": "` + certificate + `"}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, topology := range f.topologies {
				p := newProject(t, "json")
				p.write("in.txt", "fig\n")
				p.write("topology.json", `{"name": "t", `+strings.Replace(topology, "OPTIONS", `"url": "${URL}", `+f.options, 1)+"}")
				if f.want == "" {
					if p.run(exitDone, "run", "--once", "--set", "URL="+f.url); server.do("LINDEX", "kfig", 0) != "fig" {
						t.Error("it was not written")
					}
					continue
				}
				r := p.watch("--set", "URL="+f.url).ends(exitFailed)
				if r.says(f.want); strings.Contains(r.log(), "sesame") {
					t.Errorf("the password is shown:\n%s", r.log())
				}
			}
		})
	}
}
