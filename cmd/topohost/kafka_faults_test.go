package main

import (
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

var kafkaSeeds = flag.Int("kafka-seeds", 1, "how many seeds the test of random kills around Kafka takes")

// A trap springs once, at a kind of request: before the broker gets it, or before the host gets its answer.
type trap struct {
	request  kmsg.Key
	answered bool
	spring   func()
}

// proxy stands between hosts and the broker's listener PROXIED. It cuts the connection on which a trap springs.
func (b *broker) proxy() *atomic.Pointer[trap] {
	set := new(atomic.Pointer[trap])
	startProxy(b.T, b.cluster.Address("kafka-proxy"), b.cluster.Address("kafka-behind"), func(host, broker net.Conn) { relayRequests(host, broker, set) })
	return set
}

// relayRequests passes on one request at a time, as a broker takes them.
func relayRequests(host, broker net.Conn, set *atomic.Pointer[trap]) {
	frame := func(from net.Conn) []byte {
		size := make([]byte, 4)
		if _, err := io.ReadFull(from, size); err != nil {
			return nil
		}
		whole := append(size, make([]byte, binary.BigEndian.Uint32(size))...)
		if _, err := io.ReadFull(from, whole[4:]); err != nil {
			return nil
		}
		return whole
	}
	for request := frame(host); request != nil; request = frame(host) {
		springs := func(answered bool) bool {
			t := set.Load()
			if t == nil || t.request != kmsg.Key(binary.BigEndian.Uint16(request[4:])) || t.answered != answered || !set.CompareAndSwap(t, nil) {
				return false
			}
			t.spring()
			return true
		}
		if springs(false) {
			return
		}
		_, _ = broker.Write(request) // A failure shows as no answer.
		answer := frame(broker)
		if answer == nil || springs(true) {
			return
		}
		_, _ = host.Write(answer)
	}
}

// Each number comes out with how many of its key came before it, so a repeat or a loss shows in the state as well as in the topic.
const numberingBolt = `def f(value: int, key, state):
    state["seen"] = state.get("seen", 0) + 1
    return key, f"{value}:{key}:{state['seen']}"`

func (b *broker) numberingTopology(from, to string) {
	b.create(from, 3)
	b.create(to, 2)
	b.write("f.py", numberingBolt)
	b.topology(`"topics": "`+from+`", "group": "`+from+`"`, `"keyed": {"use": "map", "inputs": ["in"], "with": {"set": {"key": "int(value) % 5"}}},
	 "f": {"python": "f.py:f", "inputs": [{"from": "keyed", "grouping": "fields", "fields": ["key"]}], "outputs": ["key", "value"]}, `+
		toKafka("f", `"topic": "`+to+`", "key": "key", "value": "value"`))
}

func (b *broker) expectNumbering(topic string, last int) {
	b.Helper()
	var numbers []string
	counts := map[string]int{}
	for _, value := range b.values(topic) {
		parts := strings.Split(value, ":")
		if counts[parts[1]]++; parts[2] != strconv.Itoa(counts[parts[1]]) {
			b.Fatalf("%s should have the count %d", value, counts[parts[1]])
		}
		numbers = append(numbers, parts[0])
	}
	b.expectNumbers(numbers, 1, last)
}

func TestKafkaIsExactlyOnceAtEveryStepOfATransaction(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.numberingTopology("steps", "steps-out")
	set, sent := b.proxy(), 0
	b.env = append(b.env, "KAFKA="+b.cluster.Address("kafka-proxy"))
	more := func() { b.sendNumbers("steps", 3, sent+1, sent+50); sent += 50 }
	for _, step := range []trap{
		{request: kmsg.AddPartitionsToTxn}, {request: kmsg.Produce, answered: true}, {request: kmsg.TxnOffsetCommit, answered: true},
		{request: kmsg.EndTxn}, {request: kmsg.EndTxn, answered: true}, {request: kmsg.OffsetCommit},
	} {
		more()
		r := b.watch()
		step.spring = func() { _ = r.cmd.Process.Kill() }
		set.Store(&step)
		r.ends(-1)
	}
	// Nor does a rebalance do harm, or an answer that is lost.
	r := b.watch()
	r.says("its share of group")
	b.run(exitDone, "rebalance", "out=2")
	for _, request := range []kmsg.Key{kmsg.Produce, kmsg.EndTxn} {
		set.Store(&trap{request, true, func() {}})
		more()
		r.await("a commit", func() bool { return set.Load() == nil && b.committed("steps") == int64(sent) })
	}
	r.ends(exitDone, os.Interrupt)
	b.expectNumbering("steps-out", sent)
}

func TestKafkaIsExactlyOnceThroughRandomKills(t *testing.T) {
	for seed := range *kafkaSeeds {
		b, topic, rng := newBroker(t), fmt.Sprint("kills-", seed), rand.New(rand.NewPCG(uint64(seed), 8))
		b.numberingTopology(topic, topic+"-out")
		const kills, each = 4, 3000
		for round := range kills {
			b.sendNumbers(topic, 3, round*each+1, (round+1)*each)
			before, v := b.ends(topic+"-out"), startVictim(b.project, rng, "--set", fmt.Sprint("TASKS=", 1+rng.IntN(3)))
			v.await(func() bool { return fmt.Sprint(b.ends(topic+"-out")) != fmt.Sprint(before) })
			v.linger(60)
			v.kill()
			v.finished(exitDone)
		}
		b.told(exitDone)
		b.expectNumbering(topic+"-out", kills*each)
	}
}

// A new partition, like a fault, leads to a new client.
func TestKafkaOutlivesTheAddressItWasGiven(t *testing.T) {
	b := newBroker(t)
	t.Parallel()
	b.create("seedless", 1)
	seed := startProxy(t, anyPort, b.cluster.Kafka(), func(host, broker net.Conn) { relayRequests(host, broker, new(atomic.Pointer[trap])) })
	b.topology(`"pattern": "seedless.*"`, toLines)
	b.sendNumbers("seedless", 1, 1, 1)
	r := b.watch("--set", "KAFKA="+seed.Addr().String())
	r.await("a line", func() bool { return len(b.lines()) == 1 })
	seed.Close()
	b.create("seedless-too", 1)
	b.sendNumbers("seedless-too", 1, 2, 2)
	r.await("another", func() bool { return len(b.lines()) == 2 })
	r.ends(exitDone, os.Interrupt)
}

func TestKafkaSinkWaitsForADeletedTopic(t *testing.T) {
	for _, transactions := range []string{"true", "false"} {
		t.Run("transactions="+transactions, func(t *testing.T) {
			b, topic := newBroker(t), "remade-"+transactions
			t.Parallel()
			b.create(topic, 2)
			b.write("topology.json", `{"name": "t", "config": {"topohost.checkpoint.secs": 0.05},
			 "spouts": {"in": {"use": "files", "with": {"path": "*.in"}}}, "bolts": {`+toKafka("in", `"topic": "`+topic+`", "transactions": `+transactions)+`}}`)
			b.write("1.in", "1\n")
			r := b.watch()
			r.await("a message", func() bool { return len(b.values(topic)) == 1 })
			_, err := b.admin.DeleteTopic(t.Context(), topic)
			must(t, err)
			r.await("the deletion", func() bool {
				topics, err := b.admin.ListTopics(t.Context(), topic)
				return err == nil && !topics.Has(topic)
			})
			b.write("2.in", "2\n3\n")
			r.says("waiting: Kafka at")
			b.create(topic, 1)
			r.says("going on after waiting")
			r.ends(exitDone, os.Interrupt)
			b.expectNumbers(b.values(topic), 2, 3)
		})
	}
}

func TestKafkaIsKilledInMidRun(t *testing.T) {
	exact, direct := newBroker(t), newBroker(t)
	exact.numberingTopology("outage", "outage-out")
	direct.create("outage-direct", 2)
	direct.write("topology.json", `{"name": "t", "spouts": {"in": {"use": "files", "with": {"path": "*.in"}}}, "bolts": {`+
		toKafka("in", `"topic": "outage-direct", "transactions": false`)+`}}`)
	direct.write("1.in", "1\n")
	exact.sendNumbers("outage", 3, 1, 20_000)
	first, second := exact.watch(), direct.watch()
	second.await("a message", func() bool { return len(direct.values("outage-direct")) == 1 })
	first.await("a commit", func() bool { return exact.committed("outage") > 0 })
	exact.sendNumbers("outage", 3, 20_001, 40_000)

	exact.cluster.Kill(testKafka)
	direct.write("2.in", "2\n3\n")
	first.says("waiting: Kafka at")
	second.says("waiting: Kafka at")
	sharedCluster(t, testKafka)

	exact.sendNumbers("outage", 3, 40_001, 41_000)
	first.await("the last commit", func() bool { return exact.committed("outage") == 41_000 })
	second.says("going on after waiting")
	first.ends(exitDone, os.Interrupt)
	second.ends(exitDone, os.Interrupt)
	exact.expectNumbering("outage-out", 41_000)
	direct.expectNumbers(direct.values("outage-direct"), 1, 3)
}
