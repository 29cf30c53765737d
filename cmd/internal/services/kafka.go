package services

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Kafka returns the address of the cluster's broker.
func (c *Cluster) Kafka() string { return c.Address("kafka") }

// Kafka is one KRaft node, which is formatted the first time.
var Kafka = KafkaWith(nil)

// KafkaWith returns Kafka with further settings.
func KafkaWith(settings func(c *Cluster) map[string]string) Server {
	return Server{
		Name: "kafka",
		Command: func(c *Cluster) (*exec.Cmd, error) {
			all := kafkaSettings(c)
			if settings != nil {
				maps.Copy(all, settings(c))
			}
			var text strings.Builder
			for _, name := range slices.Sorted(maps.Keys(all)) {
				fmt.Fprintf(&text, "%s=%s\n", name, all[name])
			}
			file := c.Path("kafka.properties")
			if err := os.WriteFile(file, []byte(text.String()), 0o666); err != nil {
				return nil, err
			}
			if _, err := os.Stat(c.Path("kafka-data", "meta.properties")); errors.Is(err, os.ErrNotExist) {
				if err := finish(c.KafkaJava("kafka.tools.StorageTool", "format", "-t", "dG9wb2hvc3QtY2x1c3Rlcg", "-c", file)); err != nil {
					return nil, err
				}
			}
			return c.KafkaJava("kafka.Kafka", file)
		},
		Answers: func(ctx context.Context, c *Cluster) error {
			if err := Listens("kafka")(ctx, c); err != nil {
				return err
			}
			client, err := kgo.NewClient(kgo.SeedBrokers(c.Kafka()))
			if err != nil {
				return err
			}
			defer client.Close()
			return client.Ping(ctx)
		},
	}
}

// KafkaJava returns a command that has Kafka's jars.
func (c *Cluster) KafkaJava(args ...string) (*exec.Cmd, error) {
	return c.Java("kafka", c.Dir, append([]string{"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"}, args...)...)
}

func kafkaSettings(c *Cluster) map[string]string {
	return map[string]string{
		"process.roles":             "broker,controller",
		"node.id":                   "1",
		"controller.quorum.voters":  "1@" + c.Address("kafka-controller"),
		"controller.listener.names": "CONTROLLER",
		"listeners":                 "PLAINTEXT://" + c.Kafka() + ",CONTROLLER://" + c.Address("kafka-controller"),
		"log.dirs":                  c.Path("kafka-data"),
		"num.partitions":            "4",

		"offsets.topic.replication.factor":         "1",
		"transaction.state.log.replication.factor": "1",
		"transaction.state.log.min.isr":            "1",

		// These make it quick to start, and to come back after it is killed.
		"offsets.topic.num.partitions":         "1",
		"transaction.state.log.num.partitions": "1",
		"group.initial.rebalance.delay.ms":     "0",
		"broker.heartbeat.interval.ms":         "500",
		"broker.session.timeout.ms":            "3000",
	}
}
