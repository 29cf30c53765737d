// Command copier is the benchmark's side of Kafka: it fills a topic, copies one in a bare loop, and prints or sums one up.
package main

import (
	"bufio"
	"context"
	"encoding/hex"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func check(_ *kgo.Record, err error) { must(0, err) }

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: copier BROKER create TOPIC | delete TOPIC | fill TOPIC COUNT BYTES | copy FROM TO | sum TOPIC | send TOPIC | print TOPIC | tail TOPIC")
	}
	topic, rest := os.Args[3], os.Args[4:]
	client := must(kgo.NewClient(kgo.SeedBrokers(os.Args[1]), kgo.MaxBufferedRecords(100_000),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords()))
	switch admin := kadm.NewClient(client); os.Args[2] {
	case "create":
		must(admin.CreateTopic(ctx, -1, 1, nil, topic))
	case "delete": // Also those named TOPIC.SOMETHING.
		names := slices.DeleteFunc(must(admin.ListTopics(ctx)).Names(), func(name string) bool { return !strings.HasPrefix(name, topic+".") })
		must(0, must(admin.DeleteTopics(ctx, append(names, topic)...)).Error())
	case "send":
		send(client, topic)
	case "print":
		out := bufio.NewWriter(os.Stdout)
		read(client, topic, func(r *kgo.Record) { show(out, r) })
		must(0, out.Flush())
	case "tail":
		tail(client, topic)
	case "fill":
		fill(client, topic, must(strconv.Atoi(rest[0])), must(strconv.Atoi(rest[1])))
	case "copy":
		read(client, topic, func(r *kgo.Record) {
			r.Topic = rest[0]
			client.Produce(ctx, r, check)
		})
	case "sum":
		var count, sum uint64
		read(client, topic, func(r *kgo.Record) {
			count, sum = count+1, sum+xxh3.HashSeed(r.Value, xxh3.Hash(r.Key)+uint64(r.Partition))
		})
		fmt.Println(count, sum)
	}
	must(0, client.Flush(ctx))
}

// fill writes text of which half compresses well.
func fill(client *kgo.Client, topic string, count, size int) {
	random, noise := rand.NewChaCha8([32]byte{}), make([]byte, size/4)
	for n := range count {
		must(random.Read(noise))
		value := fmt.Appendf(hex.AppendEncode(nil, noise), "%*d", size-2*len(noise), n)
		client.Produce(ctx, &kgo.Record{Topic: topic, Key: fmt.Append(nil, "user-", n%100_000), Value: value}, check)
	}
}

// send makes a message of each line of standard input. They have no key, and go to the partitions in turn.
func send(client *kgo.Client, topic string) {
	writer := must(kgo.NewClient(append(client.Opts(), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))...))
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		writer.Produce(ctx, &kgo.Record{Topic: topic, Value: slices.Clone(lines.Bytes())}, check)
	}
	must(0, lines.Err())
	must(0, writer.Flush(ctx))
}

func show(out *bufio.Writer, r *kgo.Record) {
	if !r.Attrs.IsControl() {
		must(fmt.Fprintf(out, "%s %s\n", r.Key, r.Value))
	}
}

// tail prints messages as they are committed, until it is killed.
func tail(client *kgo.Client, topic string) {
	client.AddConsumeTopics(topic)
	for out := bufio.NewWriter(os.Stdout); ; must(0, out.Flush()) {
		fetches := client.PollFetches(ctx)
		must(0, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { show(out, r) })
	}
}

// read ends at the offsets that it sees at its start.
func read(client *kgo.Client, topic string, take func(*kgo.Record)) {
	ends := must(kadm.NewClient(client).ListEndOffsets(ctx, topic))[topic]
	maps.DeleteFunc(ends, func(_ int32, end kadm.ListedOffset) bool { return end.Offset == 0 })
	client.AddConsumeTopics(topic)
	for len(ends) > 0 {
		fetches := client.PollFetches(ctx)
		must(0, fetches.Err())
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			if n := len(p.Records); n > 0 && p.Records[n-1].Offset+1 >= ends[p.Partition].Offset {
				delete(ends, p.Partition)
			}
			for _, r := range p.Records {
				if !r.Attrs.IsControl() {
					take(r)
				}
			}
		})
	}
}
