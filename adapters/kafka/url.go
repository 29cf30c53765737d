package kafka

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/broker"
)

// PasswordVariable is where the command finds the password for ClusterAt. Every user can read a process's arguments.
//
// Unstable: it is for the topohost command.
const PasswordVariable = "TOPOHOST_CLUSTER_PASSWORD" //nolint:gosec // It is only a name.

const (
	urlForm = "kafka://HOST:PORT[,HOST:PORT...][/NAME][?KEY=VALUE&...]"
	// longestName leaves room for the rest of a topic's name.
	longestName    = 100
	longestSession = time.Hour
)

// The parameters that stand for the keys of "tls" and "sasl".
var tlsKeys, loginKeys = []string{"ca", "cert", "key", "server_name", "verify"}, []string{"mechanism", "user"}

var urlAdvice = advice{
	noLogin:     `leave "mechanism" and "user" out of the URL`,
	certificate: `see "ca" and "server_name" in the URL`,
	security:    `check "tls", "mechanism" and "user" in the URL`,
	login:       `check "mechanism" and "user" in the URL, and ` + PasswordVariable,
}

// ClusterAt returns the cluster at a URL such as kafka://a:9092,b:9092/NAME?partitions=24. It connects to nothing.
// The password is for the URL's "user", and is masked in what the host shows from then on.
//
// Unstable: it is for the topohost command.
func ClusterAt(address, password string) (*broker.Cluster, error) {
	broker.HidePassword(password)
	brokers, name, query, err := splitURL(address)
	if err != nil {
		return nil, err
	}
	c := &cluster{brokers: []*option.Value{text(brokers)}, advice: &urlAdvice}
	shared := &broker.Cluster{Connect: c.newClient, Explain: c.explain, Name: name}
	plan := &component.Plan{Reporter: option.NewReporter()}
	var spec option.Spec
	useTLS := true
	spec.Int(&shared.Partitions, 1, broker.MaxPartitions, "partitions", "")
	spec.Int(&shared.Replicas, 1, math.MaxInt16, "replicas", "")
	spec.Duration(&shared.Session, time.Second, "session", "")
	spec.Bool(&useTLS, "tls", "")
	for _, key := range slices.Concat(tlsKeys, loginKeys) {
		spec.Name(new(*option.Value), key, "")
	}
	if spec.Decode(plan.Reporter, objectOf(query, slices.Sorted(maps.Keys(query))), nil) && len(plan.Problems()) == 0 {
		if shared.Session > longestSession {
			plan.Problem(nil, "", `"session" must be at most 1h, not %q`, query.Get("session"))
		}
		if keys := objectOf(query, tlsKeys); useTLS && (query.Has("tls") || len(keys.Members) > 0) {
			c.tls.Given = keys
		} else if len(keys.Members) > 0 {
			plan.Problem(nil, "", `%s is for TLS, which "tls" turns off`, keys.Members[0].Key)
		}
		c.saslGiven = loginOf(plan, query, password)
		c.planCluster(plan)
	}
	var faults []error
	for _, problem := range plan.Problems() {
		// The connector's hint about an address is for a topology file.
		hint := strings.TrimSuffix(problem.Hint, securityHint)
		faults = append(faults, errors.New(strings.TrimSuffix(problem.Message+". "+hint, ". ")))
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return shared, nil
}

// splitURL does not use url.Parse, which takes only one host, and whose errors would repeat a password.
func splitURL(address string) (brokers, name string, query url.Values, err error) {
	scheme, rest, _ := strings.Cut(address, "://")
	rest, parameters, _ := strings.Cut(rest, "?")
	brokers, name, _ = strings.Cut(rest, "/")
	name = strings.TrimSuffix(name, "/")
	query, err = url.ParseQuery(parameters)
	switch {
	// A password may have a question mark, which puts the rest of it in a key.
	case strings.Contains(rest+strings.Join(slices.Collect(maps.Keys(query)), ""), "@") || query.Has("password"):
		err = fmt.Errorf("every user can read a process's arguments, so put the password in %s, and add ?mechanism=MECHANISM&user=USER", PasswordVariable)
	case !strings.EqualFold(scheme, "kafka") || strings.Trim(brokers, ", ") == "":
		err = errors.New("write it as " + urlForm)
	case err != nil:
		err = fmt.Errorf("cannot read what follows the question mark: %w", err)
	case len(name) > longestName || name != "" && checkTopicName(name) != nil:
		err = fmt.Errorf("%.120q cannot start the names of topics: it may have up to %d ASCII letters, digits, dots, underscores and hyphens", name, longestName)
	}
	for key, values := range query {
		if err == nil && len(values) > 1 {
			err = fmt.Errorf("%q is given %d times", key, len(values))
		}
	}
	return brokers, name, query, err
}

// loginOf returns the "sasl" that the query stands for, or nil.
func loginOf(plan *component.Plan, query url.Values, password string) *option.Value {
	login := objectOf(query, loginKeys)
	if len(login.Members) == 0 {
		return nil
	} else if len(login.Members) < len(loginKeys) {
		plan.Problem(nil, "The mechanisms are "+strings.Join(mechanisms, ", ")+".", `"mechanism" and "user" go together`)
		return nil
	} else if password == "" {
		plan.Problem(nil, "", "logging in needs a password; put it in %s", PasswordVariable)
		return nil
	}
	login.Members = append(login.Members, option.Member{Key: text("password"), Value: text(password)})
	return login
}

// objectOf returns those of the keys that the query has, as a topology file would give them.
func objectOf(query url.Values, keys []string) *option.Value {
	object := &option.Value{Kind: option.Object}
	for _, key := range keys {
		if query.Has(key) {
			object.Members = append(object.Members, option.Member{Key: text(key), Value: text(query.Get(key))})
		}
	}
	return object
}

func text(s string) *option.Value { return &option.Value{Kind: option.String, Text: s} }
