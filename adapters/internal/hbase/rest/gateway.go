// Package rest reaches HBase through its REST gateway, with Kerberos when the gateway asks for it.
//
// The gateway gives meanings to many characters and words in a path, so no row key or qualifier is ever put in one.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/adapters/internal/kerberos"
)

const (
	parallelRequests = 8
	maxReplySize     = 256 << 20
)

type gateway struct {
	base      string
	service   string // The gateway's Kerberos principal.
	client    *http.Client
	negotiate atomic.Bool // Set once the gateway has asked for Kerberos.
}

// Open returns the store at an hbase+http:// or hbase+https:// URL. It does not connect.
func Open(u *url.URL) (hbase.Store, error) {
	scheme := strings.TrimPrefix(u.Scheme, "hbase+")
	options, err := url.ParseQuery(u.RawQuery)
	service := cmp.Or(options.Get("service"), "HTTP/"+strings.ToLower(strings.TrimSuffix(u.Hostname(), ".")))
	options.Del("service")
	switch {
	case u.User != nil:
		return nil, errors.New("the REST gateway's URL takes no user or password; Kerberos says who you are")
	case u.Hostname() == "" || strings.Contains(u.Host, ","):
		return nil, fmt.Errorf("the REST gateway's URL needs one host, as in %s://gateway.example.com:8080", u.Scheme)
	case err != nil || len(options) > 0 || u.Fragment != "":
		return nil, errors.New("the only option of the REST gateway's URL is ?service=PRINCIPAL")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = parallelRequests
	// Cookies spare the gateway a check of each ticket, and keep a scanner on one gateway behind a balancer.
	cookies, _ := cookiejar.New(nil)
	return &gateway{
		base:    scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/"),
		service: service,
		client: &http.Client{
			Transport: transport, Jar: cookies, Timeout: hbase.Timeout,
			// A redirect would take the ticket elsewhere, and can turn a write into a GET that succeeds.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

func (g *gateway) Close() error {
	g.client.CloseIdleConnections()
	return nil
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// call makes a request, with a body unless that is nil, and returns the reply whatever its status.
func (g *gateway) call(ctx context.Context, method, path string, body any) (*reply, error) {
	var content []byte
	if body != nil {
		content, _ = json.Marshal(body)
	}
	for rejections := 0; ; {
		withTicket := g.negotiate.Load()
		r, err := g.send(ctx, method, path, content, withTicket)
		switch {
		case err != nil:
			return nil, err
		case r.status != http.StatusUnauthorized && !r.is(http.StatusForbidden, "GSSException"):
			return r, nil
		case withTicket:
			kerberos.Default.Forget()
			if rejections++; rejections == 2 {
				return nil, hbase.Refused("the REST gateway turns down the Kerberos ticket for %s (%s); check the clocks, and name its principal with ?service= if that is another",
					g.service, r.summary())
			}
		case !strings.Contains(strings.ToLower(strings.Join(r.header.Values("WWW-Authenticate"), ",")), "negotiate"):
			return nil, hbase.Refused("the REST gateway wants a login other than Kerberos, which is not supported")
		}
		g.negotiate.Store(true)
	}
}

func (g *gateway) send(ctx context.Context, method, path string, content []byte, withTicket bool) (*reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, g.base+path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if content != nil {
		request.Header.Set("Content-Type", "application/json")
	} else if strings.Contains(path, "/scanner/") {
		// Go repeats a GET whose connection broke, which would skip a page. It cannot if there may be a body.
		request.Body, request.GetBody = io.NopCloser(strings.NewReader("")), nil
	}
	if withTicket {
		if err := g.authorize(request); err != nil {
			return nil, err
		}
	}
	response, err := g.client.Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplySize+1))
	if err != nil {
		return nil, unreachable(err)
	} else if len(body) > maxReplySize {
		return nil, hbase.Refused("the REST gateway's reply is larger than %d MiB; ask for fewer columns", maxReplySize>>20)
	}
	return &reply{response.StatusCode, response.Header, body}, nil
}

func (g *gateway) authorize(request *http.Request) error {
	client, err := kerberos.Default.Client(request.Context(), g.service)
	switch {
	case errors.Is(err, kerberos.ErrNoKDC):
		return fmt.Errorf("the REST gateway requires Kerberos, but %w", err)
	case errors.Is(err, kerberos.ErrUnknownService) && net.ParseIP(request.URL.Hostname()) != nil:
		return hbase.Refused("%w; give the REST gateway's full host name in place of its address", err)
	case errors.Is(err, kerberos.ErrUnknownService):
		return hbase.Refused("%w; give the REST gateway's full host name, or add ?service=PRINCIPAL to its URL", err)
	case err != nil:
		return hbase.Refused("the REST gateway requires Kerberos, but %w", err)
	}
	name, _, _ := strings.Cut(g.service, "@")
	return spnego.SetSPNEGOHeader(client, request, name)
}
