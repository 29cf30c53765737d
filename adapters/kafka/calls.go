package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/outage"
	"github.com/topohost/topohost/host/unstable/retry"
)

const (
	// patience is how long Kafka may be silent before it counts as down.
	patience = 5 * time.Second
	// startPatience is how long a run waits for a cluster that answers but is not ready.
	startPatience = 20 * time.Second
)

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
