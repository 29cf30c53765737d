package hdfs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/colinmarc/hdfs/v2"

	"github.com/topohost/topohost/adapters/internal/kerberos"
	"github.com/topohost/topohost/host/component"
)

const (
	principalKey     = "dfs.namenode.kerberos.principal"
	rpcProtectionKey = "hadoop.rpc.protection"
)

// protections are in order of strength.
var protections = []string{hdfs.DataTransferProtectionAuthentication, hdfs.DataTransferProtectionIntegrity, hdfs.DataTransferProtectionPrivacy}

// The library takes the first protection that a DataNode lists.
var errWeakTransfer = errors.New("the DataNode's first choice of protection is weaker than dfs.data.transfer.protection demands")

// checkSecurity completes the options of a secured cluster.
func (c *Cluster) checkSecurity(options *hdfs.ClientOptions) error {
	if c.settings[principalKey] == "" {
		return fmt.Errorf("hadoop.security.authentication asks for Kerberos, but there is no %s %s", principalKey, whereSettingsAre())
	}
	// The library would demand the strongest in the list, where Hadoop accepts any.
	weakest, err := c.weakestProtection("dfs.data.transfer.protection")
	if !strings.EqualFold(c.settings["dfs.encrypt.data.transfer"], "true") {
		options.DataTransferProtection = weakest
	}
	_, rpcErr := c.weakestProtection(rpcProtectionKey)
	return cmp.Or(err, rpcErr)
}

// weakestProtection returns "" if the setting is empty.
func (c *Cluster) weakestProtection(key string) (string, error) {
	listed := strings.Fields(strings.ReplaceAll(strings.ToLower(c.settings[key]), ",", " "))
	for _, name := range listed {
		if !slices.Contains(protections, name) {
			return "", fmt.Errorf("%s is %q; it takes %s", key, c.settings[key], strings.Join(protections, ", "))
		}
	}
	if i := slices.IndexFunc(protections, func(name string) bool { return slices.Contains(listed, name) }); i >= 0 {
		return protections[i], nil
	}
	return "", nil
}

// A loginError is the failure to get a ticket.
type loginError struct{ error }

// logIn gives the options a ticket for their one NameNode, if the cluster is secured.
func (c *Cluster) logIn(ctx context.Context, options *hdfs.ClientOptions) (err error) {
	if options.KerberosClient == nil {
		return nil
	}
	service := c.settings[principalKey]
	if before, after, found := strings.Cut(service, "/_HOST"); found {
		service = before + "/" + hostName(ctx, options.Addresses[0]) + after
	}
	if options.KerberosClient, err = kerberos.Default.Client(ctx, service); err != nil {
		return loginError{err}
	}
	options.KerberosServicePrincipleName, _, _ = strings.Cut(service, "@")
	_, key, err := options.KerberosClient.GetServiceTicket(options.KerberosServicePrincipleName)
	if err != nil {
		return loginError{err}
	}
	weakest, _ := c.weakestProtection(rpcProtectionKey) // checkSecurity has seen it.
	least := byte(plainLayer << max(slices.Index(protections, weakest), 0))
	// The library would connect again by itself, perhaps days later and with this ticket. A new session gets a new one.
	dial, dialed := options.NamenodeDialFunc, false
	options.NamenodeDialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if dialed {
			return nil, &serverError{"the NameNode at " + address, io.EOF}
		}
		dialed = true
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &sealer{Conn: conn, key: key, least: least}, nil
	}
	return nil
}

// hostName returns what _HOST stands for: the host as it is written, or for an IP address its name.
func hostName(ctx context.Context, address string) string {
	host, _, _ := net.SplitHostPort(address)
	if net.ParseIP(host) != nil {
		ctx, cancel := context.WithTimeout(ctx, nameNodePatience)
		defer cancel()
		if names, _ := net.DefaultResolver.LookupAddr(ctx, host); len(names) > 0 {
			host = names[0]
		}
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// whyNoLogin returns nil unless err, from a first call to a NameNode, has to do with Kerberos.
func (c *Cluster) whyNoLogin(s *session, address string, err error) error {
	var login loginError
	text := describe(err)
	// The library cannot read the answer with which a NameNode ends a connection.
	turnedAway := strings.Contains(text, "unexpected sequence number")
	switch secured := strings.EqualFold(c.settings["hadoop.security.authentication"], "kerberos"); {
	case errors.As(err, &login) && errors.Is(login.error, kerberos.ErrUnknownService):
		return fmt.Errorf("%w; check %s, and give the NameNode's full host name", login.error, principalKey)
	case errors.As(err, &login):
		return fmt.Errorf("it requires Kerberos, but %w", login.error)
	case !secured && (turnedAway || strings.HasSuffix(text, "closed the connection")) && s.demandsKerberos(address):
		return fmt.Errorf("it requires Kerberos, but hadoop.security.authentication is not kerberos %s; "+
			"point HADOOP_CONF_DIR at the cluster's core-site.xml and hdfs-site.xml", whereSettingsAre())
	case strings.Contains(text, "unexpected SASL state: SUCCESS") || strings.Contains(text, "kerberos authentication not supported"):
		return fmt.Errorf("it does not use Kerberos, but hadoop.security.authentication is kerberos %s", whereSettingsAre())
	case strings.Contains(text, errWeakProtection.Error()):
		return errWeakProtection
	case secured && (turnedAway || strings.Contains(text, "SaslException")):
		kerberos.Default.Forget()
		return fmt.Errorf("the NameNode turns down the Kerberos login; check the clocks, that its principal is %s as %s says, "+
			"and that its hadoop-policy.xml admits you",
			c.settings[principalKey], principalKey)
	}
	return nil
}

// demandsKerberos greets a NameNode as a client with no login would.
func (s *session) demandsKerberos(address string) bool {
	conn, err := s.dialer("NameNode", stoppingPatience)(s.ctx, "tcp", address)
	if err != nil {
		return false
	}
	defer conn.Close()
	_, _ = conn.Write([]byte("hrpc\x09\x00\x00")) // If this fails there is no answer.
	answer, _ := io.ReadAll(io.LimitReader(conn, 4096))
	return bytes.Contains(answer, []byte("SIMPLE authentication is not enabled"))
}

// denied ends a run that never got in. One that did waits, since kinit or a new keytab lets it go on.
func (c *Cluster) denied(cause error) error {
	err := fmt.Errorf("%w %s: %w", ErrUnreachable, c.URL, cause)
	if c.admitted.Load() || errors.Is(cause, kerberos.ErrNoKDC) {
		return component.Unavailable{Cause: err}
	}
	return err
}
