package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/cmd/internal/services"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/capability"
)

// A sinkHost calls a sink as one host of a cluster does, so that a test can choose the order. It is also the sink's task.
type sinkHost struct {
	capability.TrackingTask
	t      *testing.T
	dir    string
	sink   component.BoltDefinition
	bolt   component.Bolt
	posted []byte
}

func (h *sinkHost) Post(data []byte)        { h.posted = append(h.posted, data...) }
func (h *sinkHost) Folder() (string, error) { return h.dir, nil }
func (*sinkHost) Now() time.Time            { return time.Now() }
func (*sinkHost) Log() *slog.Logger         { return slog.Default() }
func (*sinkHost) Waiting(cause error) error { return cause }
func (*sinkHost) AfterCommit(action func()) { action() }
func (*sinkHost) Begin()                    {}

// newSinkHost plans a sink whose input has the fields k and v. It opens no task yet, as an heir has none.
func newSinkHost(t *testing.T, use, options string) *sinkHost {
	t.Helper()
	h, catalog := &sinkHost{t: t, dir: t.TempDir()}, standard.Catalog()
	kinds := catalog.Builtins
	if catalog.Sinks[use] != nil {
		kinds = catalog.Sinks
	}
	h.sink = kinds[use]().(component.BoltDefinition)
	kinds[use] = func() component.Definition { return struct{ component.BoltDefinition }{h.sink} } // Validate cannot close this.
	t.Cleanup(h.close)
	path := filepath.Join(h.dir, "topology.json")
	writeFile(t, filepath.Join(h.dir, "in.csv"), "k,v\na,b\n")
	writeFile(t, path, fmt.Sprintf(`{"name": "heirs", "spouts": {"in": {"use": "files", "with": {"path": "in.csv"}}},
		"bolts": {"out": {"use": %q, "inputs": ["in"], "with": {%s}}}}`, use, options))
	_, err := host.File{Path: path, Catalog: catalog, Clustered: true}.Validate(t.Context())
	must(t, err)
	return h
}

func (h *sinkHost) close() {
	if h.sink != nil {
		must(h.t, h.sink.(io.Closer).Close())
		h.sink = nil
	}
}

func (h *sinkHost) open() (err error) {
	if h.bolt == nil {
		h.bolt, err = h.sink.OpenBolt(h.t.Context(), h)
	}
	return err
}

type committedDelivery struct{ mark, data []byte }

// firstVersion is in the past, so that a cell with the server's time would hide those with a version.
const firstVersion = 1_700_000_000_000

// commit takes tuples as "KEY=VALUE".
func (h *sinkHost) commit(lane int, version int64, pairs ...string) committedDelivery {
	h.t.Helper()
	must(h.t, h.open())
	in := tuple.NewBuilder(2)
	for _, pair := range pairs {
		for text := range strings.SplitSeq(pair, "=") {
			in.Text([]byte(text))
		}
		in.End(tuple.Origin{})
	}
	h.posted = nil
	must(h.t, h.bolt.Process(h.t.Context(), in.Take()))
	turn := capability.Turn{Cluster: "topohost.heirs", Lane: lane, Version: firstVersion + version}
	mark, err := h.sink.(component.Outbox).Mark(capability.WithTurn(h.t.Context(), turn), h.posted)
	must(h.t, err)
	return committedDelivery{mark, h.posted}
}

func (h *sinkHost) attempt(d committedDelivery) error {
	return h.sink.(component.Outbox).Deliver(h.t.Context(), d.mark, d.data)
}

func (h *sinkHost) persist(d committedDelivery) (err error) {
	eventually(func() bool { err = h.attempt(d); return !errors.As(err, new(component.Unavailable)) })
	return err
}

func (h *sinkHost) deliver(deliveries ...committedDelivery) {
	h.t.Helper()
	for _, d := range deliveries {
		must(h.t, h.persist(d))
	}
}

// testTakeovers has these tuples delivered, in this order, by hosts that repeat them whenever they could: a=1 b=2 a=3 a=4 b=5 a=6 a=7.
func testTakeovers(t *testing.T, use, options string, read func() string, want string) {
	t.Helper()
	frozen, crashed, heir := newSinkHost(t, use, options), newSinkHost(t, use, options), newSinkHost(t, use, options)
	first := frozen.commit(1, 1, "a=1", "b=2")
	frozen.deliver(first)
	unmade := frozen.commit(1, 2, "a=3")

	crashed.deliver(unmade)
	made := crashed.commit(1, 3, "a=4")
	crashed.deliver(made)
	// Another lane may have a lower version.
	other := frozen.commit(0, 2, "b=5")
	crashed.close()

	heir.deliver(made, other)
	heir.deliver(heir.commit(1, 4, "a=6"))
	last := heir.commit(1, 5, "a=7")
	heir.deliver(last)
	heir.close()
	if got := read(); got != want {
		t.Fatalf("after the takeovers it has %q, want %q", got, want)
	}
	frozen.deliver(other, unmade, first, made, last, unmade)
	if got := read(); got != want {
		t.Errorf("after a host woke it has %q, want %q", got, want)
	}
}

// testRace has a woken host and its heir make each delivery at the same time.
func testRace(t *testing.T, use, options string, read func() string, want string) {
	t.Helper()
	hosts := []*sinkHost{newSinkHost(t, use, options), newSinkHost(t, use, options)}
	var opening errgroup.Group
	for _, h := range hosts {
		opening.Go(h.open)
	}
	must(t, opening.Wait())
	for n := range 3 {
		d := hosts[n%2].commit(2, int64(n), fmt.Sprint("r=", n))
		var both errgroup.Group
		for _, h := range hosts {
			both.Go(func() error { return h.persist(d) })
		}
		must(t, both.Wait())
	}
	if got := read(); got != want {
		t.Errorf("it has %q, want %q", got, want)
	}
}

func TestHBaseHidesThePutsOfAWokenHost(t *testing.T) {
	native, gateway := sharedCluster(t, services.HBase).HBase(), newStandIn()
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { gateway.serve(w, r, "") }))
	defer server.Close()
	for _, store := range []string{native, "hbase+" + server.URL} {
		p, options := newProject(t, "json"), `"store": "`+store+`", "create": true, "table": "heirs", "row": "{k}", "columns": {"F": ["v"]}, "counters": {"F": {"sum": "v"}}`
		read := func() string { return fmt.Sprint(p.scan("heirs", "--store", store, "--type", "F:sum=long")) }
		testTakeovers(t, "table", options, read, "map[a:map[F:sum:21 F:v:7] b:map[F:sum:7 F:v:5]]")

		// The counter of a is dated 5, so these versions are before and at its time.
		h := newSinkHost(t, "table", options)
		before := h.commit(3, 4, "a=100")
		h.deliver(before)
		h.deliver(h.commit(3, 6, "a=1000"), before)
		if got, want := read(), "map[a:map[F:sum:1121 F:v:1000] b:map[F:sum:7 F:v:5]]"; got != want {
			t.Errorf("%s has %s, want %s", store, got, want)
		}
	}
}

func TestKafkaTakesNothingFromAWokenHost(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("heirs", 1)
	options := `"brokers": "` + b.cluster.Kafka() + `", "topic": "heirs", "value": "v"`
	values := func() string { return strings.Join(b.values("heirs"), "") }
	// A commit is answered before the partitions are told of it.
	settled := func(want string) func() string {
		return func() string { eventually(func() bool { return len(values()) >= len(want) }); return values() }
	}
	testTakeovers(t, "kafka", options, settled("1234567"), "1234567")
	testRace(t, "kafka", options, settled("1234567012"), "1234567012")

	options += `, "transactional_id": "named"`
	owner, woken := newSinkHost(t, "kafka", options), newSinkHost(t, "kafka", options)
	stale := woken.commit(5, 1, "a=x")
	owner.deliver(stale)
	if !eventually(func() bool { return b.committed("named.5") > 0 }) {
		t.Fatal("the lane's group has no note")
	}
	owner.deliver(owner.commit(5, 2, "a=y"))
	woken.deliver(stale)
	must(t, newSinkHost(t, "kafka", options).open())
	if err := owner.attempt(owner.commit(5, 3, "a=z")); err != nil {
		t.Fatalf("a host that woke or joined has fenced the owner: %v", err)
	}
	// So does a host that was frozen between its look at the note and connecting.
	_, _, err := b.connect(kgo.TransactionalID("named.5")).ProducerID(t.Context())
	must(t, err)
	owner.deliver(owner.commit(5, 4, "a=!"))
	if want := "1234567012xyz!"; settled(want)() != want {
		t.Errorf("it has %q, want %q", values(), want)
	}
}

func TestRedisTakesNothingFromAWokenHost(t *testing.T) {
	t.Parallel()
	r := startRedis(t)
	options := `"url": "` + r.url + `", "type": "list", "key": "{k}", "value": "v"`
	list := func(key string) string { return strings.Join(r.LRange(t.Context(), key, 0, -1).Val(), "") }
	testTakeovers(t, "redis", options, func() string { return list("a") + " " + list("b") }, "13467 25")
	testRace(t, "redis", options, func() string { return list("r") }, "012")
}

func (s *sqlSite) testWokenHost(t *testing.T) {
	_, d := s.newProject(t)
	options := `"url": "` + d.url + `", "table": "heirs", "create": true, "types": {"k": "text", "v": "int"}`
	read := func(query string) func() string {
		return func() string {
			rows, err := d.rows(query)
			must(t, err)
			return strings.ReplaceAll(rows, "\n", "")
		}
	}
	testRace(t, "sql", options, read("SELECT v FROM heirs ORDER BY v"), "012")
	testTakeovers(t, "sql", options, read("SELECT v FROM heirs WHERE k <> 'r' ORDER BY v"), "1234567")

	owner, heir := newSinkHost(t, "sql", options), newSinkHost(t, "sql", options)
	partly := owner.commit(1, 6, "a=8", "a=nine")
	for _, h := range []*sinkHost{owner, heir} {
		if refused, _ := errors.AsType[component.Refused](h.persist(partly)); len(refused) != 1 {
			t.Errorf("a host was told of the refusals %v, want one", refused)
		}
	}
	heir.deliver(heir.commit(1, 7, "a=9"))
	owner.deliver(partly)
	d.expect(t, "SELECT v FROM heirs WHERE v > 7 ORDER BY v", "8\n9\n")
	d.expect(t, "SELECT count(*) FROM topohost_deliveries", "3\n") // One for each lane.
}

func TestAnotherTopohostIgnoresWhatHeirsAndWokenHostsPostAgain(t *testing.T) {
	t.Parallel()
	collector := newCollecting(t, "http", `"fields": ["v"]`).serve()
	options := `"url": "http://` + collector.addressOf("http") + `", "batch": 1`
	testTakeovers(t, "http", options, func() string { return "" }, "")
	h := newSinkHost(t, "http", options)
	h.deliver(h.commit(1, 6, "a=8"))
	collector.awaitOutput(eachNumber(`{"v":"%d"}`, 1, 9))
}

func TestSinksSayWhatAClusterChanges(t *testing.T) {
	t.Parallel()
	const hbase, ledger = `"store": "hbase://127.0.0.1", "table": "t", `, "keep records on one host's disk"
	for _, c := range []struct{ use, options, problem, note string }{
		{"table", `"table": "t", "row": "{k}", "columns": {"F": ["v"]}`, "a local table stays", ""},
		{"lookup", `"table": "t", "row": "{k}", "columns": {"F": ["v"]}`, "a local table stays", ""},
		{"table", hbase + `"row": "{k}", "columns": {"F": ["v"]}, "time": "v"`, "", `with the same "time"`},
		{"table", hbase + `"row": "{k}{v}", "counters": {"F": {"n": 1}}`, "", "two fields of the row touch"},
		{"sql", `"url": "sqlite:a.db", "table": "t"`, "", "all hosts are on one machine"},
		{"email", `"url": "smtp://127.0.0.1", "from": "a@example.com", "to": ["b@example.com"]`, "", "if a host is lost"},
		{"write", `"path": "out.jsonl"`, "", "must mount one disk"},
		{"write", `"path": "hdfs://127.0.0.1/out.jsonl"`, "", "if a host is frozen"},
		{"write", `"path": "out.parquet"`, ledger, ""},
		{"write", `"path": "out.csv", "key": ["k"]`, ledger, ""},
		{"write", `"path": "out.csv", "rotate": {"size": "1MB"}`, ledger, ""},
		{"write", `"path": "out/{k}.csv"`, ledger, ""},
	} {
		p := newProject(t, "json")
		p.write("in.csv", "k,v\na,b\n")
		p.write("topology.json", fmt.Sprintf(`{"name": "t", "spouts": {"in": {"use": "files", "with": {"path": "in.csv"}}},
			"bolts": {"out": {"use": %q, "inputs": ["in"], "with": {%s}}}}`, c.use, c.options))
		for _, clustered := range []bool{false, true} {
			summary, err := host.File{Path: filepath.Join(p.dir, "topology.json"), Catalog: standard.Catalog(), Clustered: clustered}.Validate(t.Context())
			said := fmt.Sprint(summary.Guarantees, summary.Warnings, err)
			if strings.Contains(said, c.problem+c.note) != clustered || (err != nil) != (clustered && c.problem != "") {
				t.Errorf("%s with %s, clustered %v: %s", c.use, c.options, clustered, said)
			}
		}
	}
}
