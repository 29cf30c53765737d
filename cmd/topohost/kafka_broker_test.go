package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/cmd/internal/services"
)

// testKafka has further listeners: with TLS and a login, with TLS and a client's certificate, and behind a port where a test may put a proxy.
var testKafka = services.KafkaWith(func(c *services.Cluster) map[string]string {
	const security = "org.apache.kafka.common.security."
	own := fmt.Sprintf("PLAINTEXT://%s,LOGIN://%s,MUTUAL://%s", c.Kafka(), c.Address("kafka-login"), c.Address("kafka-mutual"))
	c.Port("kafka-unused") // Tests that run at once may only ask for ports that the cluster has.
	writeBrokerCertificate(c.Path("kafka.pem"), c.Path("kafka.crt"))
	return map[string]string{
		"listeners":                      own + ",PROXIED://" + c.Address("kafka-behind") + ",CONTROLLER://" + c.Address("kafka-controller"),
		"advertised.listeners":           own + ",PROXIED://" + c.Address("kafka-proxy"),
		"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT,CONTROLLER:PLAINTEXT,LOGIN:SASL_SSL,MUTUAL:SSL",
		"auto.create.topics.enable":      "false",
		"group.min.session.timeout.ms":   "1000",
		"log.retention.ms":               "-1", // Some messages are dated long ago.

		"ssl.keystore.type": "PEM", "ssl.keystore.location": c.Path("kafka.pem"),
		"ssl.truststore.type": "PEM", "ssl.truststore.location": c.Path("kafka.crt"),
		"listener.name.mutual.ssl.client.auth": "required",

		"sasl.enabled.mechanisms":                            "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
		"listener.name.login.plain.sasl.jaas.config":         security + `plain.PlainLoginModule required user_ann="open-sesame";`,
		"listener.name.login.scram-sha-256.sasl.jaas.config": security + "scram.ScramLoginModule required;",
		"listener.name.login.scram-sha-512.sasl.jaas.config": security + "scram.ScramLoginModule required;",
		"authorizer.class.name":                              "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"allow.everyone.if.no.acl.found":                     "true",
		"super.users":                                        "User:ANONYMOUS",
	}
})

// writeBrokerCertificate leaves any problem to the broker, which then does not start.
func writeBrokerCertificate(withKey, alone string) {
	if _, err := os.Stat(withKey); err == nil {
		return
	}
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "kafka"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(24 * time.Hour)}
	signed, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	_ = os.WriteFile(alone, certificate, 0o600)
	_ = os.WriteFile(withKey, append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), certificate...), 0o600)
}

// A broker is a project beside a real Kafka, whose address is in $KAFKA.
type broker struct {
	project
	cluster *services.Cluster
	client  *kgo.Client
	admin   *kadm.Client
}

func newBroker(t *testing.T) *broker {
	b := &broker{cluster: sharedCluster(t, testKafka), project: newProject(t, "msgpack")}
	b.env = append(b.env, "KAFKA="+b.cluster.Kafka())
	b.client = b.connect()
	b.admin = kadm.NewClient(b.client)
	return b
}

func (b *broker) connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.cluster.Kafka()), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(50*time.Millisecond), kgo.ProducerLinger(0), kgo.UnknownTopicRetries(-1))...)
	must(b.T, err)
	b.Cleanup(client.Close)
	return client
}

// create takes settings as names and values in turn.
func (b *broker) create(topic string, partitions int32, settings ...string) {
	b.Helper()
	configs := map[string]*string{}
	for pair := range slices.Chunk(settings, 2) {
		configs[pair[0]] = &pair[1]
	}
	_, err := b.admin.CreateTopic(b.Context(), partitions, 1, configs, topic)
	must(b.T, err)
	b.ends(topic)
}

// ends waits until every partition of a topic answers.
func (b *broker) ends(topic string) (ends kadm.ListedOffsets) {
	b.Helper()
	var err error
	if !eventually(func() bool {
		ends, err = b.admin.ListCommittedOffsets(b.Context(), topic)
		return err == nil && ends.Error() == nil && len(ends) > 0
	}) {
		b.Fatalf("topic %s does not answer: %v, %v", topic, err, ends.Error())
	}
	return ends
}

func (b *broker) send(records ...*kgo.Record) {
	b.Helper()
	must(b.T, b.client.ProduceSync(b.Context(), records...).FirstErr())
}

// sendNumbers deals the numbers from first to last out to the partitions.
func (b *broker) sendNumbers(topic string, partitions, first, last int) {
	b.Helper()
	var records []*kgo.Record
	for n := first; n <= last; n++ {
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(n % partitions), Value: []byte(strconv.Itoa(n))})
	}
	b.send(records...)
}

// messages returns all that is committed in a topic, by partition and then offset.
func (b *broker) messages(topic string) (records []*kgo.Record) {
	b.Helper()
	left := map[int32]int64{}
	b.ends(topic).Each(func(end kadm.ListedOffset) {
		if end.Offset > 0 {
			left[end.Partition] = end.Offset
		}
	})
	reader := b.connect(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxWait(100*time.Millisecond))
	defer reader.Close()
	ctx, cancel := context.WithTimeout(b.Context(), patience)
	defer cancel()
	for len(left) > 0 {
		fetches := reader.PollFetches(ctx)
		must(b.T, ctx.Err())
		for r := range fetches.RecordsAll() {
			if !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if r.Offset+1 >= left[r.Partition] {
				delete(left, r.Partition)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return int(a.Partition - b.Partition) })
	return records
}

func (b *broker) values(topic string) (values []string) {
	b.Helper()
	for _, r := range b.messages(topic) {
		values = append(values, string(r.Value))
	}
	return values
}

// committed returns the sum of a group's offsets.
func (b *broker) committed(group string) (sum int64) {
	offsets, _ := b.admin.FetchOffsets(b.Context(), group)
	offsets.Each(func(o kadm.OffsetResponse) { sum += max(0, o.At) })
	return sum
}

// topology writes one with the spout "in", which has the given options, and the given bolts.
func (b *broker) topology(options, bolts string) {
	b.write("topology.json", `{"name": "t", "config": {"topohost.checkpoint.secs": 0.05},
	 "spouts": {"in": {"use": "kafka", "parallelism": "${TASKS:-1}", "with": {"brokers": "${KAFKA}", `+options+`}}}, "bolts": {`+bolts+`}}`)
}

const toLines = `"out": {"use": "write", "inputs": ["in"], "with": {"path": "${OUT:-out.txt}"}}`

func toKafka(input, options string) string {
	return `"out": {"use": "kafka", "inputs": ["` + input + `"], "with": {"brokers": "${KAFKA}", ` + options + `}}`
}

// numbersIn says how values differ from the numbers first to last, each once.
func numbersIn(values []string, first, last int) (lost, repeated int) {
	seen := map[string]bool{}
	for _, value := range values {
		seen[value] = true
	}
	for n := first; n <= last; n++ {
		if !seen[strconv.Itoa(n)] {
			lost++
		}
	}
	return lost, len(values) - (last - first + 1 - lost)
}

func (b *broker) expectNumbers(values []string, first, last int) {
	b.Helper()
	if lost, repeated := numbersIn(values, first, last); lost+repeated > 0 {
		b.Fatalf("of the numbers %d to %d, %d are lost and there are %d more: %.200s", first, last, lost, repeated, fmt.Sprint(values))
	}
}
