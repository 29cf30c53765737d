package kafka

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/topohost/topohost/adapters/internal/secure"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/retry"
)

// A cluster is the options that say how to reach Kafka.
type cluster struct {
	brokers   []*option.Value
	given     *option.Value
	tls       secure.Options
	saslGiven *option.Value
	advice    *advice // Nil if those options are a topology file's.

	seeds    []string
	login    sasl.Mechanism
	contacts contacts
}

// advice is the ways out of faults of security, in the terms in which the cluster was given.
type advice struct{ noLogin, certificate, security, login string }

var fileAdvice = advice{
	noLogin: `leave out "sasl"`, certificate: `see "ca" and "server_name" in "tls"`, security: `check "tls" and "sasl"`, login: `check "sasl"`,
}

const securityHint = ` Security goes in "tls" and "sasl".`

var mechanisms = []string{"plain", "scram-sha-256", "scram-sha-512"}

type credentials struct {
	mechanism      string
	user, password *option.Value
}

func (c *credentials) declare(spec *option.Spec) {
	spec.Func("mechanism", "How to log in.", func(v *option.Value) error {
		if c.mechanism = strings.ToLower(v.Text); !slices.Contains(mechanisms, c.mechanism) {
			return fmt.Errorf("must be one of %s, not %s", strings.Join(mechanisms, ", "), v)
		}
		return nil
	}).Shaped(option.Shape{Kind: option.String, Choices: mechanisms, AnyCase: true}).Required()
	spec.Name(&c.user, "user", "The name to log in with.").Required()
	spec.Name(&c.password, "password", "Its password.").Required()
}

func (c *cluster) declareCluster(spec *option.Spec) {
	spec.Names(&c.brokers, "brokers", `One or more of the cluster's brokers, such as "localhost:9092".`).Required().Note(&c.given).
		More("Several go in a list, or between commas.")
	c.tls.Declare(spec)
	spec.Object(&c.saslGiven, "sasl", `How to log in, such as {"mechanism": "plain", "user": "me", "password": "${PASSWORD}"}.`).
		Shaped(option.ObjectOf(new(credentials).declare))
}

func (c *cluster) planCluster(plan *component.Plan) {
	c.tls.Plan(plan)
	c.seeds = nil
	for _, broker := range splitAtCommas(c.brokers) {
		address := broker.Text
		if scheme, rest, has := strings.Cut(address, "://"); has && (strings.EqualFold(scheme, "kafka") || strings.EqualFold(scheme, "plaintext")) {
			address = strings.TrimSuffix(rest, "/")
		}
		if !strings.Contains(address, ":") {
			address += ":9092"
		}
		host, port, err := net.SplitHostPort(address)
		if _, notPort := strconv.ParseUint(port, 10, 16); err != nil || notPort != nil || host == "" || strings.ContainsAny(host, "/@ ") {
			plan.Problem(broker, "Write HOST:PORT."+securityHint, "%s is not the address of a broker", broker)
		}
		c.seeds = append(c.seeds, address)
	}
	if len(c.seeds) == 0 {
		plan.Problem(c.given, "", `"brokers" names none`)
	}
	var login credentials
	var spec option.Spec
	if login.declare(&spec); c.saslGiven == nil || !spec.Decode(plan.Reporter, c.saslGiven, c.saslGiven) {
		return
	}
	switch secret := (scram.Auth{User: login.user.Text, Pass: login.password.Text}); login.mechanism {
	case "plain":
		c.login = plain.Auth{User: secret.User, Pass: secret.Pass}.AsMechanism()
	case "scram-sha-256":
		c.login = secret.AsSha256Mechanism()
	default:
		c.login = secret.AsSha512Mechanism()
	}
}

// splitAtCommas lets one variable give several names, as Kafka's own settings do.
func splitAtCommas(lists []*option.Value) (names []*option.Value) {
	for _, list := range lists {
		for name := range strings.SplitSeq(list.Text, ",") {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, list.Part(name))
			}
		}
	}
	return names
}

// newClient connects to nothing yet.
func (c *cluster) newClient(more ...kgo.Opt) (*kgo.Client, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(c.contacts.seedsFor(c.seeds)...), kgo.WithHooks(&c.contacts),
		kgo.ClientID("topohost"), kgo.DisableClientMetrics(), kgo.DialTimeout(patience - time.Second),
		kgo.MetadataMinAge(500 * time.Millisecond),
		kgo.RetryBackoffFn(func(failures int) time.Duration { return retry.Outage().After(failures + 1) }),
	}
	if c.tls.Config != nil {
		options = append(options, kgo.DialTLSConfig(c.tls.Config))
	}
	if c.contacts.answered.Load() {
		options = append(options, kgo.AlwaysRetryEOF())
	}
	if c.login != nil {
		options = append(options, kgo.SASL(c.login))
	}
	return kgo.NewClient(append(options, more...)...)
}

// newQuerier returns a client that reports a failure soon, since its callers try again.
func (c *cluster) newQuerier() (*kgo.Client, error) { return c.newClient(kgo.RequestRetries(2)) }

func (c *cluster) String() string { return "Kafka at " + strings.Join(c.seeds, ",") }
