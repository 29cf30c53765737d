package collect

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/topohost/topohost/host/component"
)

const keyHeader = "Idempotency-Key"

// An endpoint is the URL that a sink posts to.
type endpoint struct {
	target *url.URL
	header http.Header
	client *http.Client
}

func newEndpoint(target *url.URL, header http.Header, config *tls.Config, timeout time.Duration) endpoint {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	return endpoint{target, header, &http.Client{
		Transport: transport, Timeout: timeout,
		// A redirect could turn the POST into a GET whose success would lose the tuples, or lead the headers elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// place leaves out the path, which for a webhook is the secret.
func (e *endpoint) place() string { return e.target.Scheme + "://" + e.target.Host }

// A rebuff is an answer other than a success.
type rebuff struct {
	status       int
	message      string
	fromTopohost bool
	retryAfter   time.Duration
}

func (r *rebuff) Error() string { return r.message }

// blamesTuples reports whether the same tuples would always be refused. Other failures can be mended without changing them.
func (r *rebuff) blamesTuples() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusRequestEntityTooLarge || r.status == http.StatusUnprocessableEntity
}

// call returns a *rebuff if there was an answer.
func (e *endpoint) call(ctx context.Context, method string, more http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, method, e.target.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header, request.Host = e.header.Clone(), e.header.Get("Host")
	maps.Copy(request.Header, more)
	response, err := e.client.Do(request)
	if withURL := (*url.Error)(nil); errors.As(err, &withURL) {
		return fmt.Errorf("cannot reach %s: %w", e.place(), withURL.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // The status is the answer.
	if response.StatusCode/100 == 2 {
		return nil
	}
	const shown = 300
	r := &rebuff{
		status: response.StatusCode, message: e.place() + " answered " + response.Status,
		fromTopohost: response.Header.Get("Server") == serverName, retryAfter: parseRetryAfter(response.Header.Get("Retry-After")),
	}
	if text := strings.Join(strings.Fields(strings.ToValidUTF8(string(said[:min(len(said), shown)]), "")), " "); text != "" {
		r.message += ": " + text
	}
	if strings.Contains(r.message, "HTTP request to an HTTPS server") || strings.Contains(r.message, "plain HTTP request was sent to HTTPS port") {
		r.status = http.StatusUpgradeRequired // Go and nginx say this with a 400, but the tuples are not to blame.
	}
	return r
}

func parseRetryAfter(text string) time.Duration {
	const longest = 5 * time.Minute
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		return min(time.Duration(seconds)*time.Second, longest)
	} else if when, err := http.ParseTime(text); err == nil {
		return min(time.Until(when), longest)
	}
	return 0
}

// probe ends the run for a wrong address or token. An address that has answered in an earlier run is only down, and is waited for.
func (e *endpoint) probe(ctx context.Context, task component.Task) error {
	const patience = 5 * time.Second
	folder, err := task.Folder()
	if err != nil {
		return err
	}
	known := filepath.Join(folder, fmt.Sprintf("reached-%x", sha256.Sum256([]byte(e.place()))))
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = e.call(brief, http.MethodOptions, nil, nil)
	if r := (*rebuff)(nil); errors.As(err, &r) {
		// Of other servers little can be told, since many refuse the method itself.
		if r.status == http.StatusUnauthorized || r.status == http.StatusUpgradeRequired || r.fromTopohost {
			return err
		}
	} else if err != nil {
		if _, unknown := os.Stat(known); unknown != nil {
			return err
		}
		task.Log().Warn(err.Error()+"; it has answered before, so tuples will wait for it", component.Failure())
	}
	return os.WriteFile(known, nil, 0o600)
}
