package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	goredis "github.com/redis/go-redis/v9"
)

// redisJobTopology spreads two streams over every kind of write that a repeat or a reordering would show in.
const redisJobTopology = `{"name": "job", "config": {"topohost.checkpoint.secs": 0.01, "topohost.checkpoint.bytes": "${CHECKPOINT:-100000}"},
 "spouts": {"in": {"use": "redis", "parallelism": "${READERS:-1}",
                   "with": {"url": "${URL}", "key": ["in:0", "in:1"], "fields": ["n", "word"], "include": "stream"}}},
 "bolts": {
  "known": {"use": "redis-filter", "inputs": ["in"], "with": {"url": "${URL}", "key": "{stream}"}},
  "count": {"use": "count", "parallelism": "${KEYED:-1}", "inputs": ["known"], "with": {"by": ["word"]}},
  "totals": {"use": "redis", "parallelism": "${KEYED:-1}", "inputs": ["count"],
             "with": {"url": "${URL}", "type": "hash", "key": "totals", "member": "{word}", "value": "count"}},
  "lists": {"use": "redis", "parallelism": "${KEYED:-1}", "inputs": ["in"], "with": {"url": "${URL}", "type": "list", "key": "list:{word}", "value": "n"}},
  "copy": {"use": "redis", "parallelism": "${KEYED:-1}", "inputs": ["in"], "with": {"url": "${URL}", "type": "stream", "key": "copy:{stream}"}}}}`

// A redisJob feeds redisJobTopology, and knows what must come of it.
type redisJob struct {
	project
	client  goredis.UniversalClient
	rng     *rand.Rand
	fed     int
	byWord  map[string][]string
	streams [2][]string
}

func newRedisJob(t *testing.T, client goredis.UniversalClient, seed int) *redisJob {
	r := &redisJob{project: newProject(t, "json"), client: client, rng: rand.New(rand.NewPCG(uint64(seed), 0)), byWord: map[string][]string{}}
	r.write("topology.json", redisJobTopology)
	return r
}

func (r *redisJob) feed(entries int) {
	pipeline := r.client.Pipeline()
	for range entries {
		// A word stays in one stream, so that it has an order. Braces in a key choose its slot in a cluster.
		kind, n := r.rng.IntN(40), strconv.Itoa(r.fed)
		word := fmt.Sprintf([]string{"w%d", "{%d}x", "{}%d", "é{%d"}[kind%4], kind)
		r.fed, r.byWord[word], r.streams[kind%2] = r.fed+1, append(r.byWord[word], n), append(r.streams[kind%2], n)
		pipeline.Do(r.Context(), "XADD", fmt.Sprint("in:", kind%2), "*", "n", n, "word", word)
	}
	_, err := pipeline.Exec(r.Context())
	must(r.T, err)
}

func (r *redisJob) copied() int {
	return int(r.client.XLen(r.Context(), "copy:in:0").Val() + r.client.XLen(r.Context(), "copy:in:1").Val())
}

func (r *redisJob) check() {
	r.Helper()
	totals := r.client.HGetAll(r.Context(), "totals").Val()
	for word, want := range r.byWord {
		if got := r.client.LRange(r.Context(), "list:"+word, 0, -1).Val(); !slices.Equal(got, want) || totals[word] != strconv.Itoa(len(want)) {
			r.Fatalf("%s has the total %s and a list of %d, want %d in order", word, totals[word], len(got), len(want))
		}
	}
	for i, want := range r.streams {
		var got []string
		for _, entry := range r.client.XRange(r.Context(), fmt.Sprint("copy:in:", i), "-", "+").Val() {
			got = append(got, entry.Values["n"].(string))
		}
		if !slices.Equal(got, want) {
			r.Fatalf("the copy of stream %d has %d entries, want %d in order", i, len(got), len(want))
		}
	}
}

// killHostsAndServers kills either, or both, just after writing has begun.
func (r *redisJob) killHostsAndServers(servers ...*redisServer) {
	r.feed(5000)
	kills := 0
	for round := 0; round < 4 || kills == 0 && round < 20; round++ {
		r.feed(2500)
		before, server := r.copied(), servers[r.rng.IntN(len(servers))]
		v := startVictim(r.project, r.rng, append(randomSettings(r.rng, "READERS", "KEYED"), "--set", "URL="+servers[0].url)...)
		v.await(func() bool { return r.copied() > before })
		// In later rounds the host may still be starting, and would then rightly refuse a server that is down.
		if v.linger(5); round > 0 {
			v.kill()
		}
		if round%3 == 0 {
			server.kill()
		}
		server.start()
		if !v.finished(exitDone) {
			kills++
		}
	}
	if kills == 0 {
		r.Error("every run ended before the host could be killed")
	}
	r.run(exitDone, "run", "--once", "--set", "URL="+servers[0].url)
	r.check()
}

func TestKillsChangeNothingInRedis(t *testing.T) {
	t.Parallel()
	for seed := range (*crashSeeds + 3) / 4 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			server := startRedis(t)
			newRedisJob(t, server.Client, seed).killHostsAndServers(server)
		})
	}
}

func TestRedisCluster(t *testing.T) {
	t.Parallel()
	c := openServices(t)
	var nodes []*redisServer
	for i, name := range []string{"low", "high"} {
		nodes = append(nodes, startRedisIn(t, c, name, "--cluster-enabled", "yes", "--cluster-port", c.Port(name+" bus")))
		nodes[i].do("CLUSTER", "ADDSLOTSRANGE", 8192*i, 8192*i+8191)
		nodes[i].do("CLUSTER", "SET-CONFIG-EPOCH", i+1)
	}
	nodes[0].do("CLUSTER", "MEET", "127.0.0.1", c.Port("high"), c.Port("high bus"))
	for _, node := range nodes {
		node.ready = func() bool { return strings.Contains(node.ClusterInfo(t.Context()).Val(), "cluster_state:ok") }
		node.start()
	}
	client := goredis.NewClusterClient(&goredis.ClusterOptions{Addrs: []string{c.Address("low")}})
	t.Cleanup(func() { _ = client.Close() })
	t.Run("scripts", func(t *testing.T) { runRedisScripts(t, nodes[0], "testdata/redis/types.txtar") })

	r := newRedisJob(t, client, 0)
	r.killHostsAndServers(nodes...)

	// A slot takes its marker along.
	run := r.watch("--set", "URL="+nodes[0].url)
	r.feed(1000)
	run.await("the copies", func() bool { return r.copied() == r.fed })
	slot := int(client.ClusterKeySlot(t.Context(), "copy:in:0").Val())
	from, to := nodes[slot/8192], nodes[1-slot/8192]
	to.do("CLUSTER", "SETSLOT", slot, "IMPORTING", from.do("CLUSTER", "MYID"))
	from.do("CLUSTER", "SETSLOT", slot, "MIGRATING", to.do("CLUSTER", "MYID"))
	host, port, _ := net.SplitHostPort(to.Options().Addr)
	for _, key := range from.ClusterGetKeysInSlot(t.Context(), slot, 100).Val() {
		from.do("MIGRATE", host, port, key, 0, 60_000)
		r.feed(500)
	}
	to.do("CLUSTER", "SETSLOT", slot, "NODE", to.do("CLUSTER", "MYID"))
	from.do("CLUSTER", "SETSLOT", slot, "NODE", to.do("CLUSTER", "MYID"))
	run.await("the copies", func() bool { return r.copied() >= r.fed })
	run.ends(exitDone, os.Interrupt)
	r.check()
}

// A lossyLink stands between the host and a test's Redis. It cuts some connections in place of passing on the reply to a write.
type lossyLink struct {
	sync.Mutex
	replies, cuts int
	sent          []*[]byte // By connection.
}

func (l *lossyLink) carry(host, server net.Conn) {
	sent := new([]byte)
	l.Lock()
	l.sent = append(l.sent, sent)
	l.Unlock()
	go l.pass(server, host, func(data []byte) bool { *sent = append(*sent, data...); return true })
	l.pass(host, server, func(data []byte) bool {
		if strings.Contains(string(data), "done") {
			if l.replies++; l.replies%3 == 1 {
				l.cuts++
				return false
			}
		}
		return true
	})
}

func (l *lossyLink) pass(to, from net.Conn, allow func([]byte) bool) {
	defer to.Close()
	defer from.Close()
	for buffer := make([]byte, 1<<16); ; {
		n, err := from.Read(buffer)
		l.Lock()
		allowed := err == nil && allow(buffer[:n])
		l.Unlock()
		if !allowed {
			return
		} else if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func TestLostRepliesAndLateRequestsRepeatNothingInRedis(t *testing.T) {
	t.Parallel()
	server, link := startRedis(t), new(lossyLink)
	listener := startProxy(t, anyPort, server.Options().Addr, link.carry)
	r := newRedisJob(t, server.Client, 0)
	for range 2 {
		r.feed(1500)
		r.run(exitDone, "run", "--once", "--set", "URL=redis://"+listener.Addr().String(), "--set", "CHECKPOINT=20000")
	}
	r.check()

	link.Lock()
	defer link.Unlock()
	if link.cuts == 0 {
		t.Error("no reply was lost")
	}
	for _, sent := range link.sent {
		late, err := net.Dial("tcp", server.Options().Addr)
		must(t, err)
		_, err = late.Write(*sent)
		must(t, err)
		must(t, late.(*net.TCPConn).CloseWrite())
		_, _ = io.Copy(io.Discard, late) // It ends when Redis has run them all.
		must(t, late.Close())
	}
	r.check()
}

func TestRedisCanBeDownOrFullWhileATopologyIsSteered(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	r := newRedisJob(t, server.Client, 0)
	s := r.serve("--set", "URL="+server.url)
	steer := func(route, body string) {
		t.Helper()
		if status, answer := s.request(http.MethodPost, route, body); status != http.StatusOK {
			t.Fatalf("%s: %d %s", route, status, answer)
		}
	}
	catchUp := func() {
		t.Helper()
		if !eventually(func() bool { return r.copied() >= r.fed && s.ownMetric("lag") == 0 }) {
			t.Fatalf("%d of %d were copied, and the lag is %v", r.copied(), r.fed, s.ownMetric("lag"))
		}
	}
	// A spout that its bolts hold up does not notice an outage, so this one comes before any input.
	s.awaitLog(`there is no stream "in:1" yet`)
	server.kill()
	s.awaitLog(`spout "in".*waiting: Redis at`)
	server.start()

	s.header.Set("Content-Type", "application/json")
	r.feed(1000)
	steer("/api/rebalance", `{"parallelism": {"in": 2, "lists": 3, "copy": 2, "known": 2}}`)
	r.feed(1000)
	catchUp()

	steer("/api/deactivate", "{}")
	for range 3 { // The last are added when the followers have read as far ahead as they can.
		r.feed(300)
		if !eventually(func() bool { return int(s.ownMetric("lag")) == r.fed-2000 }) {
			t.Fatalf("the lag is %v, want %d", s.ownMetric("lag"), r.fed-2000)
		}
	}
	server.do("CONFIG", "SET", "maxmemory", 1)
	steer("/api/activate", "{}")
	s.awaitLog(`bolt .*waiting: Redis at .*: it is out of memory`)
	server.kill()
	s.awaitLog(`bolt .*waiting: Redis at .*connection refused`)
	server.start()
	r.feed(1000)
	catchUp()
	if status := s.stop(); status != exitDone {
		t.Errorf("exit status %d", status)
	}
	r.check()
}

func TestAWriteThatRedisRefusesWaitsAndHasWaysOut(t *testing.T) {
	t.Parallel()
	server, p := startRedis(t), newProject(t, "json")
	p.write("topology.json", `{"name": "t", "config": {"topohost.checkpoint.secs": 0.01, "topohost.give.up.secs": 0.1},
	 "spouts": {"in": {"use": "redis", "with": {"url": "${URL}", "key": "in", "fields": ["k"]}}},
	 "bolts": {"save": {"use": "redis", "inputs": ["in"], "with": {"url": "${URL}", "type": "list", "key": "{k}"}}}}`)
	p.env = append(p.env, "URL="+server.url)
	send := func(keys ...string) {
		together := server.TxPipeline()
		for _, key := range keys {
			together.Do(t.Context(), "XADD", "in", "*", "k", key)
		}
		_, err := together.Exec(t.Context())
		must(t, err)
	}
	lengths := func() string {
		return fmt.Sprint(server.LLen(t.Context(), "a").Val(), server.LLen(t.Context(), "b").Val(), server.LLen(t.Context(), "c").Val())
	}
	// The key changes its type after the bolt has looked at it, while its write is waiting in the checkpoint.
	strand := func() {
		send("a", "b", "c")
		server.do("CONFIG", "SET", "maxmemory", 1)
		p.watch("--once").ends(exitFailed).says(`out of memory(?s:.*)the next run writes this output first`)
		server.do("CONFIG", "SET", "maxmemory", 0)
		server.do("SET", "b", "text")
	}
	strand()
	r := p.watch()
	r.says(`waiting: .*the key "b" holds another type than "list"; delete or rename it.*topohost state BOLT --reset --force`)
	server.do("DEL", "b")
	r.await("the rest", func() bool { return lengths() == "1 1 1" })
	r.ends(exitDone, os.Interrupt)

	strand()
	p.run(exitFailed, "run", "--once")
	p.run(exitDone, "state", "save", "--reset", "--force")
	send("c")
	if p.run(exitDone, "run", "--once"); lengths() != "2 0 2" {
		t.Errorf("the lists have %s items, want 2 0 2", lengths())
	}
}
