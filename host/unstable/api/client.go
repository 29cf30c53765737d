// Package api has the JSON that a running host answers with, and a client for it. docs/api.md lists the routes.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"syscall"

	"github.com/topohost/topohost/host/internal/statedir"
)

// ErrNotRunning says that no host answers in a state folder.
var ErrNotRunning = errors.New("no topology is running")

// An Error is the body of every answer that is not a success.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	// Detail is given by /drpc/, where Message is only a code, as in Storm.
	Detail string `json:"errorMessage,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with an HTTP status.
func Errorf(status int, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// A Client reaches the host that holds a state folder, through the socket there.
type Client struct {
	StateDir string
}

// Get decodes the answer of a route into answer.
func (c Client) Get(ctx context.Context, path string, query url.Values, answer any) error {
	body, err := c.Open(ctx, http.MethodGet, path+"?"+query.Encode(), nil)
	return decode(body, err, answer)
}

// Post sends request as JSON, and decodes the answer.
func (c Client) Post(ctx context.Context, path string, request, answer any) error {
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	body, err := c.Open(ctx, http.MethodPost, path, encoded)
	return decode(body, err, answer)
}

func decode(body io.ReadCloser, err error, answer any) error {
	if err != nil {
		return err
	}
	defer body.Close()
	return json.NewDecoder(body).Decode(answer)
}

// Open returns the body of a successful answer as it arrives. target is a path and its query.
func (c Client) Open(ctx context.Context, method, target string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://topohost"+target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := (&http.Transport{DialContext: c.dial, DisableKeepAlives: true}).RoundTrip(request)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		return nil, fmt.Errorf("the host ended before it answered: %w", err)
	} else if err != nil {
		return nil, err
	} else if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	failure := Errorf(response.StatusCode, "the host answered %s", response.Status)
	_ = json.NewDecoder(response.Body).Decode(failure) // Without a message, the status will do.
	return nil, failure
}

func (c Client) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := statedir.Dir(c.StateDir).Dial(ctx)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, fmt.Errorf("%w with the state in %s", ErrNotRunning, c.StateDir)
	}
	return conn, err
}
