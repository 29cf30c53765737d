package rest

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/topohost/topohost/adapters/internal/hbase"
)

var errReadOnly = hbase.Refused("the REST gateway is read-only (hbase.rest.readonly), which forbids writes, scans, and lookups of binary row keys")

// unreachable explains why a request got no reply.
func unreachable(err error) error {
	var request *url.Error
	if errors.As(err, &request) {
		err = request.Err // The URL may hold row keys.
	}
	var name *net.DNSError
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return hbase.Refused("the REST gateway's certificate is from an unknown authority; name that authority's PEM file in SSL_CERT_FILE")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return hbase.Refused("the REST gateway's certificate is not valid: %w", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return hbase.Refused("the REST gateway does not speak TLS; use hbase+http://")
	case strings.Contains(err.Error(), "malformed HTTP"):
		return hbase.Refused("the server does not speak plain HTTP; check the REST gateway's port, or use hbase+https://")
	case errors.As(err, &name) && name.IsNotFound:
		return hbase.Refused("there is no host %s", name.Name)
	}
	return fmt.Errorf("the REST gateway does not answer: %w", err)
}

func (r *reply) is(status int, mark string) bool {
	return r.status == status && bytes.Contains(r.body, []byte(mark))
}

// notFound tells the gateway's own 404 from that of some other server.
func (r *reply) notFound() bool {
	return r.status == http.StatusNotFound && (bytes.HasPrefix(r.body, []byte("Not found\r\n")) || bytes.HasPrefix(r.body, []byte("No rows found.")))
}

// readOnly reports the refusal of hbase.rest.readonly. One for lack of permission comes with an exception.
func (r *reply) readOnly() bool {
	return r.status == http.StatusForbidden && string(r.body) == "Forbidden\r\n"
}

var exception = regexp.MustCompile(`\w*Exception: [^\r\n<]{1,300}`)

// summary leaves out stack traces and HTML.
func (r *reply) summary() string {
	if found := exception.Find(r.body); found != nil {
		return string(found)
	}
	return fmt.Sprintf("%d %s", r.status, http.StatusText(r.status))
}

// failure explains a reply that the caller did not hope for.
func (r *reply) failure() error {
	switch {
	case r.status >= 500 || r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout:
		return fmt.Errorf("the REST gateway cannot reach HBase: %s", r.summary())
	case r.status == http.StatusGone:
		return errors.New("the table is disabled")
	case r.is(http.StatusNotFound, "NoSuchColumnFamilyException"):
		return hbase.Refused("a column family is missing: %s", r.summary())
	case r.notFound():
		return hbase.ErrNoTable
	case r.readOnly():
		return errReadOnly
	case r.status == http.StatusForbidden:
		return hbase.Refused("permission is denied: %s", r.summary())
	case r.is(http.StatusBadRequest, "HTTPS"):
		return hbase.Refused("the REST gateway speaks only TLS; use hbase+https://")
	case r.is(http.StatusBadRequest, "Bad request"):
		return hbase.Refused("the REST gateway refuses the request: %s", r.summary())
	case r.status/100 == 3 && r.header.Get("Location") != "":
		return hbase.Refused("the server redirects elsewhere, which is not followed; give the REST gateway's own URL")
	}
	return hbase.Refused("the server does not answer as HBase's REST gateway would (%s); check the port and the path", r.summary())
}

// decode reads the JSON of a successful reply.
func (r *reply) decode(into any) error {
	if r.status != http.StatusOK || json.Unmarshal(r.body, into) != nil {
		return r.failure()
	}
	return nil
}
