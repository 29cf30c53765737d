package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/cmd/internal/services"
)

// told returns the standard error of a run under --once that must end with the given status.
func (b *broker) told(status int, args ...string) string {
	b.Helper()
	return b.watch(append([]string{"--once"}, args...)...).ends(status).log()
}

func (b *broker) expectIn(text string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.Fatalf("%s is not in\n%s", part, text)
		}
	}
}

func (b *broker) lines() []string { return strings.Fields(b.read("out.txt")) }

func TestKafkaKeysGoWhereJavaPutsThem(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("java", 7)
	b.create("java-copy", 7)
	producer, err := b.cluster.KafkaJava(fromRoot(t, "cmd/topohost/testdata/kafka/Keys.java"), b.cluster.Kafka(), "java")
	must(t, err)
	if said, err := producer.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	b.topology(`"topics": "java"`, toKafka("in", `"topic": "java-copy", "key": "value"`))
	b.told(exitDone, "--set", "TASKS=3")
	places := func(topic string) (all []string) {
		for _, r := range b.messages(topic) {
			all = append(all, fmt.Sprintf("%d %q %q", r.Partition, r.Key, r.Value))
		}
		return all
	}
	if want, got := places("java"), places("java-copy"); len(want) != 300 || !slices.Equal(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestKafkaCopyKeepsEveryPartOfAMessage(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("parts", 1)
	b.create("to-parts", 1)
	at := time.UnixMilli(1704790500123)
	b.send(
		&kgo.Record{Topic: "parts", Timestamp: at, Key: []byte{0xff, 0}, Value: []byte{0xfe}, Headers: []kgo.RecordHeader{{Key: "b", Value: []byte{0xfd}}, {Key: "a"}}},
		&kgo.Record{Topic: "parts", Timestamp: at, Key: []byte("gone")},
		&kgo.Record{Topic: "parts", Timestamp: at, Key: []byte{}, Value: []byte{}, Headers: []kgo.RecordHeader{{Key: "", Value: []byte{}}}},
		&kgo.Record{Topic: "parts", Timestamp: at.Add(time.Hour), Value: []byte("é")})
	describe := func(topic string) (text string) {
		for _, r := range b.messages(topic) {
			text += fmt.Sprintf("%#v %#v %d %#v\n", r.Key, r.Value, r.Timestamp.UnixMilli(), r.Headers)
		}
		return text
	}
	want := ""
	for _, options := range []string{`"compression": "zstd"`, `"transactions": false`} {
		b.topology(`"topics": "parts", "format": "bytes", "include": ["key", "headers", "timestamp", "topic"]`,
			toKafka("in", `"topic": "to-{topic}", "value": "value", "key": "key", "headers": "headers", "time": "timestamp", `+options))
		b.told(exitDone, "--fresh")
		if want += describe("parts"); describe("to-parts") != want {
			t.Errorf("with %s, got\n%swant\n%s", options, describe("to-parts"), want)
		}
	}
}

func TestKafkaMalformedMessagesAreDeadLetters(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("orders", 2)
	for _, value := range []string{`{"Shop": "north", "amount": 2.5}`, `{"shop":`, `[1]`, "\xff", `{"amount": "many"}`} {
		b.send(&kgo.Record{Topic: "orders", Partition: 1, Key: []byte("k"), Value: []byte(value), Timestamp: time.UnixMilli(7),
			Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("old")}, {Key: "h", Value: []byte("new")}}})
	}
	b.topology(`"topics": "orders", "fields": ["shop", "amount"], "include": ["key", "topic", "partition", "offset", "timestamp", "headers"]`,
		`"big": {"use": "filter", "inputs": ["in"], "with": {"where": "amount * 2 > 1"}}, "out": {"use": "write", "inputs": ["big"], "with": {"path": "-"}}`)
	want := `{"shop":"north","amount":2.5,"key":"k","topic":"orders","partition":1,"offset":0,"timestamp":7,"headers":{"h":"new"}}` + "\n"
	if got := b.run(exitDeadLetters, "run", "--once"); got != want {
		t.Errorf("got %s", got)
	}
	b.expectIn(b.run(exitDone, "dead"), `"offset":1,"partition":1`, `"topic":"orders","value":"{\"shop\":"`, "the message holds a list",
		`"place":"topic orders, partition 1, offset 3"`, `"place":"topic orders, partition 1, offset 4"`)
	b.expectIn(b.run(exitDone, "state", "in"), `"topic":"orders","partition":1`, `"offset":5`)

	b.topology(`"topics": "orders"`, toLines)
	b.expectIn(b.told(exitDeadLetters, "--fresh"), "topic orders, partition 1, offset 3: the message is not UTF-8 text")
}

func TestKafkaSinkMakesDeadLettersOfWhatTheBrokerWouldRefuse(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("strict", 1, "cleanup.policy", "compact", "max.message.bytes", "2000", "message.timestamp.before.max.ms", "3600000")
	b.create("roomy", 1, "max.message.bytes", "3000000")
	line := func(topic, key, value, more string) string {
		return fmt.Sprintf(`{"topic": %q, "key": %s, "value": %q %s}`+"\n", topic, key, value, more)
	}
	largest := strings.Repeat("x", 1899)
	b.write("in.jsonl", line("strict", "1", largest, `, "at": null, "headers": null`)+line("strict", "2", largest+"x", "")+line("strict", "null", "no key", "")+
		line("strict", "3", "old", `, "at": "2020-01-01"`)+line("strict", "4", "ahead", `, "at": "2100-01-01"`)+line("strict", "5", "", `, "headers": [1]`)+
		line("../x", "6", "", "")+line("absent", "7", "", "")+line("__consumer_offsets", "8", "", "")+line("roomy", "9", strings.Repeat("y", 2_000_000), ""))
	b.write("topology.json", `{"name": "t", "spouts": {"in": {"use": "files", "with": {"path": "in.jsonl"}}}, "bolts": {`+
		toKafka("in", `"topic": "{topic}", "key": "key", "value": "value", "time": "at", "headers": "headers", "compression": "none"`)+`}}`)
	b.told(exitDeadLetters)
	b.expectIn(b.run(exitDone, "dead"), "takes 2001 bytes", "because it is compacted", "longer ago than", "further ahead than", "headers are a map",
		"is not the name of a topic", `has no topic \"absent\"`, "is Kafka's own")
	if strict, roomy := b.values("strict"), b.values("roomy"); !slices.Equal(strict, []string{largest}) || len(roomy) != 1 || len(roomy[0]) != 2_000_000 {
		t.Errorf("got %.100s and %.100s", strict, roomy)
	}
}

func TestKafkaStartPositions(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("timed", 2)
	for n, at := range []time.Time{time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC), time.Now()} {
		b.send(&kgo.Record{Topic: "timed", Value: fmt.Append(nil, n+1), Timestamp: at})
	}
	b.topology(`"topics": "timed", "start": "${START}"`, toLines)
	for _, c := range []struct {
		start string
		first int
	}{{"2024-03-01", 2}, {"1h", 3}, {"Latest", 4}} {
		b.told(exitDone, "--fresh", "--set", "START="+c.start)
		b.expectNumbers(b.lines(), c.first, 3)
	}
	// What came while the host was down is read, also in a partition that is new.
	_, err := b.admin.CreatePartitions(t.Context(), 1, "timed")
	must(t, err)
	b.client = b.connect()
	b.sendNumbers("timed", 3, 4, 9)
	b.told(exitDone, "--set", "START=latest")
	b.expectNumbers(b.lines(), 4, 9)
	b.expectIn(b.told(exitDone, "--set", "START=latest"), `nothing new in the topics ["timed"]`)
}

func TestKafkaOnceEndsAtTheOffsetsSeenAtStart(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("endless", 1)
	b.sendNumbers("endless", 1, 1, 3)
	b.topology(`"topics": "endless"`, toLines+`, `+strings.Replace(toKafka("in", `"topic": "endless", "transactions": false`), "out", "back", 1))
	b.told(exitDone)
	b.expectNumbers(b.lines(), 1, 3)
	if got := b.values("endless"); len(got) != 6 {
		t.Errorf("got %s", got)
	}
}

func TestKafkaSkipsAbortedAndOpenTransactions(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("mixed", 1)
	begin := func(id, value string) *kgo.Client {
		client := b.connect(kgo.TransactionalID(id))
		must(t, client.BeginTransaction())
		must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "mixed", Value: []byte(value)}).FirstErr())
		return client
	}
	must(t, begin("first", "1").EndTransaction(t.Context(), kgo.TryCommit))
	// The last offset that can be read is of an aborted message, and its marker is behind the open transaction.
	aborted, open := begin("aborted", "aborted"), begin("open", "2")
	must(t, aborted.EndTransaction(t.Context(), kgo.TryAbort))
	if !eventually(func() bool { return b.ends("mixed")["mixed"][0].Offset >= 3 }) {
		t.Fatal("the abort never ended")
	}
	b.topology(`"topics": "mixed"`, toLines)
	b.told(exitDone)
	b.expectNumbers(b.lines(), 1, 1)
	must(t, open.EndTransaction(t.Context(), kgo.TryCommit))
	if !eventually(func() bool { return b.ends("mixed")["mixed"][0].Offset == 6 }) {
		t.Fatal("the commit never ended")
	}
	b.told(exitDone)
	b.expectNumbers(b.lines(), 1, 2)
}

func TestKafkaPatternFollowsTopicsThatComeAndGo(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("not-log.a", 1)
	b.sendNumbers("not-log.a", 1, 100, 100)
	b.topology(`"pattern": "log\\..*", "start": "latest"`, toLines)
	r := b.watch("--set", "TASKS=2")
	r.says("no topic of Kafka at .* matches")
	hasRead := func(last int) {
		t.Helper()
		r.await(fmt.Sprint(last, " lines"), func() bool { return len(b.lines()) >= last })
		b.expectNumbers(b.lines(), 1, last)
	}
	b.create("log.a", 2)
	b.sendNumbers("log.a", 2, 1, 4)
	hasRead(4)
	b.run(exitDone, "rebalance", "in=3")
	b.sendNumbers("log.a", 2, 5, 6)
	hasRead(6)
	r.ends(exitDone, os.Interrupt)

	_, err := b.admin.DeleteTopic(t.Context(), "log.a")
	must(t, err)
	b.create("log.a", 1)
	b.client = b.connect()
	b.sendNumbers("log.a", 1, 7, 20)
	b.expectIn(b.told(exitDone), "partition 0 is not the one that was read before")
	hasRead(20)

	b.sendNumbers("log.a", 1, 101, 103)
	b.sendNumbers("log.a", 1, 21, 22)
	var before kadm.Offsets
	before.AddOffset("log.a", 0, 17, -1)
	_, err = b.admin.DeleteRecords(t.Context(), before)
	must(t, err)
	b.expectIn(b.told(exitDone), "offsets 14 to 16 were deleted before they were read")
	hasRead(22)
}

func TestKafkaGroupIsToldOnlyOfFinishedWork(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("work", 2)
	b.sendNumbers("work", 2, 1, 10)
	b.write("f.py", `import os, topohost
def f(value: int):
    if value > 10 and not os.path.exists("go"):
        raise topohost.Retry("not yet")
    return value`)
	b.topology(`"topics": "work", "group": "workers"`,
		`"f": {"python": "f.py:f", "inputs": ["in"], "outputs": ["n"]}, `+strings.Replace(toLines, `["in"]`, `["f"]`, 1))
	r := b.watch("--set", "TASKS=2")
	r.await("a commit", func() bool { return b.committed("workers") == 10 })
	b.run(exitDone, "deactivate")
	b.sendNumbers("work", 2, 11, 50)
	r.await("a lag of 40", func() bool {
		return strings.Contains(strings.Join(strings.Fields(b.run(exitDone, "status", "--json")), ""), `"name":"lag","kind":"gauge","value":40}`)
	})
	b.run(exitDone, "activate")
	r.says("waiting: .*not yet")
	if r.ends(-1, os.Kill); b.committed("workers") != 10 {
		t.Fatalf("the group is at %d", b.committed("workers"))
	}
	b.write("go", "")
	b.told(exitDone)
	if b.expectNumbers(b.lines(), 1, 50); b.committed("workers") != 50 {
		t.Fatalf("the group is at %d", b.committed("workers"))
	}

	b.sendNumbers("work", 2, 51, 55)
	must(t, os.RemoveAll(filepath.Join(b.dir, ".topohost")))
	b.expectIn(b.told(exitDone), `goes on from the offsets of group "workers"`)
	b.expectNumbers(b.lines(), 1, 55)
	b.told(exitDone, "--fresh")
	b.expectNumbers(b.lines(), 1, 55)
}

func TestKafkaGroupWaitsForAcks(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("acked", 1)
	b.write("hold.py", `import pystorm
class Hold(pystorm.Bolt):
    auto_ack = False
    def process(self, t):
        if t.values[0] == "3":
            self.held = t
            return
        self.ack(t)
        if t.values[0] == "5":
            self.ack(self.held)
Hold().run()`)
	need(t, "the Python package pystorm", "python3", "-c", "import pystorm")
	b.topology(`"topics": "acked", "group": "ackers"`, `"hold": {"command": ["python3", "hold.py"], "inputs": ["in"]}, `+toLines)
	r := b.watch()
	b.sendNumbers("acked", 1, 1, 2)
	r.await("a commit", func() bool { return b.committed("ackers") == 2 })
	for n := 3; n <= 4; n++ { // Each has a checkpoint of its own.
		b.sendNumbers("acked", 1, n, n)
		r.await("a line", func() bool { return len(b.lines()) == n })
	}
	b.run(exitDone, "status")
	if b.committed("ackers") != 2 {
		t.Errorf("the group is at %d", b.committed("ackers"))
	}
	b.sendNumbers("acked", 1, 5, 5)
	r.await("the last commit", func() bool { return b.committed("ackers") == 5 })
	r.ends(exitDone, os.Interrupt)
}

// One partition has few messages, and they are the latest. If it set the watermark, most of the other's would be late.
func TestKafkaEventTimeWaitsForEveryPartition(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("uneven", 2)
	const count = 30_000
	var records []*kgo.Record
	for n := range count {
		records = append(records, &kgo.Record{Topic: "uneven", Value: make([]byte, 200), Timestamp: time.Unix(1_700_000_040+int64(n)*60/count, 0)})
	}
	for partition := range int32(2) {
		records = append(records, &kgo.Record{Topic: "uneven", Partition: partition, Timestamp: time.Unix(1_700_009_000, 0)})
	}
	b.send(records...)
	b.topology(`"topics": "uneven", "include": "timestamp"`, `"n": {"use": "aggregate", "inputs": ["in"],
	 "with": {"window": "1m", "time": "timestamp", "lateness": "0s", "results": {"n": "count"}}}, `+strings.Replace(toLines, `["in"]`, `["n"]`, 1))
	r := b.watch()
	r.await("the window", func() bool { return strings.Contains(b.read("out.txt"), `"n":30000`) })
	if strings.Contains(r.ends(exitDone, os.Interrupt).log(), "late") {
		t.Error(r.log())
	}
}

func TestKafkaGroupSharesPartitionsAmongHosts(t *testing.T) {
	one, other := newBroker(t), newBroker(t)
	t.Parallel()
	one.create("common", 4)
	sent := 0
	sendUntil := func(r *watchedRun, what string, condition func() bool) {
		t.Helper()
		r.await(what, func() bool {
			one.sendNumbers("common", 4, sent+1, sent+8)
			sent += 8
			return condition()
		})
	}
	for _, b := range []*broker{one, other} {
		b.topology(`"pattern": "comm.n", "group": "sharers"`, toLines)
	}
	first := one.watch("--set", "TASKS=2")
	sendUntil(first, "the first host", func() bool { return one.read("out.txt") != "" })
	second := other.watch()
	sendUntil(second, "the second host", func() bool { return other.read("out.txt") != "" })
	second.says(`its share of group "sharers" is 2 of`)
	first.ends(exitDone, os.Interrupt)
	sendUntil(second, "the whole topic", func() bool { return strings.Contains(second.log(), "is 4 of") })
	second.await("the last commit", func() bool { return one.committed("sharers") == int64(sent) })
	second.ends(exitDone, os.Interrupt)
	one.expectNumbers(append(one.lines(), other.lines()...), 1, sent)

	one.sendNumbers("common", 4, sent+1, sent+4) // The first host's own positions are out of date.
	one.told(exitDone)
	one.expectNumbers(append(one.lines(), other.lines()...), 1, sent+4)
}

func TestKafkaLoginsAndWhatIsWrongAtStart(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("secured", 1)
	b.create("private", 1)
	b.sendNumbers("secured", 1, 1, 2)
	_, err := b.admin.CreateACLs(t.Context(), kadm.NewACLs().Topics("private").Allow("User:bob").Operations(kadm.OpRead).ResourcePatternType(kadm.ACLPatternLiteral))
	must(t, err)
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		_, err = b.admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "ann", Mechanism: mechanism, Iterations: 4096, Password: "open-sesame"}})
		must(t, err)
	}
	trusting := fmt.Sprintf(`"tls": {"ca": %q}`, b.cluster.Path("kafka.crt"))
	login := func(mechanism, password string) string {
		return fmt.Sprintf(`"sasl": {"mechanism": %q, "user": "ann", "password": %q}`, mechanism, password)
	}
	const secured = `"topics": "secured", `
	for _, c := range []struct{ listener, options, says string }{
		{"kafka-login", secured + trusting + ", " + login("plain", "open-sesame"), ""},
		{"kafka-login", secured + trusting + ", " + login("SCRAM-SHA-256", "open-sesame"), ""},
		{"kafka-login", secured + `"tls": {"verify": false}, "group": "secured", ` + login("scram-sha-512", "open-sesame"), ""},
		{"kafka-mutual", secured + fmt.Sprintf(`"tls": {"ca": %[1]q, "cert": %[1]q, "key": %[1]q}`, b.cluster.Path("kafka.pem")), ""},
		{"kafka-login", secured + trusting + ", " + login("scram-sha-512", "wrong-sesame"), "SASL_AUTHENTICATION_FAILED"},
		{"kafka-login", secured + `"tls": true, ` + login("plain", "open-sesame"), `see "ca"`},
		{"kafka-login", secured + trusting, `"sasl"`},
		{"kafka-login", secured + login("plain", "open-sesame"), "tls"},
		{"kafka-login", `"topics": "private", ` + trusting + ", " + login("plain", "open-sesame"), "TOPIC_AUTHORIZATION_FAILED"},
		{"kafka", secured + login("plain", "open-sesame"), `leave out "sasl"`},
		{"kafka", `"topics": "secure"`, `has no topic "secure". Did you mean "secured"?`},
		{"kafka-unused", `"topics": "secured"`, "connection refused"},
	} {
		b.topology(c.options, toLines)
		address := b.cluster.Address(c.listener)
		if c.says == "" {
			b.told(exitDone, "--fresh", "--set", "KAFKA="+address)
			b.expectNumbers(b.lines(), 1, 2)
		} else if said := b.told(exitFailed, "--fresh", "--set", "KAFKA="+address); !strings.Contains(said, c.says) || strings.Contains(said, "sesame") {
			t.Errorf("with %s it says\n%s", c.options, said)
		}
	}
	b.checkClusterLogins()
	b.topology(`"topics": "secured"`, toKafka("in", `"topic": "privale"`))
	b.expectIn(b.told(exitFailed, "--fresh"), `has no topic "privale", and does not make it. Did you mean "private"?`)
}

func TestKafkaWordCountIntoRedis(t *testing.T) {
	needPrograms(t, "redis-server")
	b, c := newBroker(t), sharedCluster(t, services.Redis)
	t.Parallel()
	b.create("sentences", 3)
	b.env = append(b.env, "REDIS="+c.Redis())
	store := redis.NewClient(&redis.Options{Addr: c.Address(services.Redis.Name)})
	defer store.Close()
	for i, want := range []map[string]string{{"ripe": "1", "fig": "2"}, {"ripe": "2", "fig": "4"}} {
		b.write(fmt.Sprint(i, ".txt"), "Ripe fig.\nFIG!\n")
		b.told(exitDone, fromRoot(t, "examples/kafkawords/feed.json"), "--state", "feed", "--set", "TEXT=*.txt")
		b.told(exitDone, fromRoot(t, "examples/kafkawords/topology.json"), "--state", "count")
		if got, err := store.HGetAll(t.Context(), "words").Result(); err != nil || !maps.Equal(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
	}
}
