package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/topohost/topohost/adapters/internal/outage"
	"github.com/topohost/topohost/adapters/internal/secure"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/retry"
)

const (
	// patience is how long Kafka may be silent before it counts as down.
	patience = 5 * time.Second
	// startPatience is how long a run waits for a cluster that answers but is not ready.
	startPatience = 20 * time.Second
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

var errHungUp = errors.New("a broker has closed the connection")

var errSilent = fmt.Errorf("it gave no answer for %s", patience)

// ask makes a call that must be answered in time, and explains its failure.
func (c *cluster) ask(ctx context.Context, call func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := call(limited)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if errors.Is(err, context.DeadlineExceeded) && limited.Err() != nil {
		err = errSilent
	}
	return c.explain(err)
}

// refusals are the answers that asking again will not change.
var refusals = []error{
	kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState, kerr.TopicAuthorizationFailed,
	kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed,
	kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp, kerr.InvalidTopicException,
	kerr.UnsupportedVersion, kerr.UnsupportedCompressionType, kerr.InvalidTransactionTimeout, kerr.InvalidSessionTimeout,
	kerr.InconsistentGroupProtocol, kerr.InvalidGroupID, kerr.FencedInstanceID,
}

type explained struct{ error }

func (e explained) Unwrap() error { return e.error }

// explain names the cluster in err, which is component.Unavailable unless it is a refusal.
func (c *cluster) explain(err error) error {
	if err == nil || errors.As(err, new(explained)) {
		return err
	}
	hint, advice := "", cmp.Or(c.advice, &fileAdvice)
	switch {
	case errors.Is(err, kerr.IllegalSaslState):
		hint = "; this listener takes no login, so " + advice.noLogin
	case errors.Is(err, kerr.SaslAuthenticationFailed) || errors.Is(err, kerr.UnsupportedSaslMechanism):
		hint = "; " + advice.login
	case errors.As(err, new(*tls.CertificateVerificationError)):
		hint = "; " + advice.certificate
	case c.contacts.answered.Load():
		if errors.As(err, new(*kgo.ErrFirstReadEOF)) { // Its text guesses at TLS and SASL.
			err = errHungUp
		}
	case errors.As(err, new(*kgo.ErrFirstReadEOF)) || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET):
		hint = "; if it is up, " + advice.security
	}
	named := explained{fmt.Errorf("%s: %w%s", c, err, hint)}
	for _, refusal := range refusals {
		if errors.Is(err, refusal) {
			return named
		}
	}
	return component.Unavailable{Cause: named}
}

func (c *cluster) String() string { return "Kafka at " + strings.Join(c.seeds, ",") }

// atStart repeats a call while the cluster says that it is not ready. One that cannot be reached is reported at once.
func (c *cluster) atStart(ctx context.Context, client *kgo.Client, call func(context.Context) error) error {
	// A broker that hangs uses up all the time, though others may answer.
	if err := c.ask(ctx, client.Ping); err != nil && (len(c.seeds) == 1 || !errors.Is(err, errSilent)) {
		return errors.New(err.Error())
	}
	limited, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	var telling error
	err := retry.Every(100*time.Millisecond).While(limited, outage.Is, func() error {
		err := c.ask(ctx, call)
		if dial := new(net.OpError); errors.As(err, &dial) && dial.Op == "dial" {
			telling = fmt.Errorf("%s; that broker is down, or gives a wrong address for itself in advertised.listeners", err.Error())
			if len(client.DiscoveredBrokers()) == 1 { // Otherwise the rest may be about to take its place.
				return telling
			}
		} else if !errors.Is(err, errSilent) { // That says less than what went before it.
			telling = err
		}
		return err
	})
	if outage.Is(err) {
		return errors.New(cmp.Or(telling, err).Error())
	}
	return err
}
