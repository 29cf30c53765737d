package inspect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/unstable/retry"
)

// patience is how long a host that holds the store may take to start answering, or to let go.
const patience = 30 * time.Second

// Print writes the answer to q, from the store in dir or from the host that holds it.
func Print(ctx context.Context, dir statedir.Dir, q Query, to io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for began := time.Now(); ; {
		release, err := dir.Share()
		if err != nil {
			return err
		} else if release != nil {
			return errors.Join(readStore(dir, q, to), release())
		}
		answered, err := askHost(ctx, dir, q, to)
		if answered {
			return err
		} else if time.Since(began) > patience || retry.Sleep(ctx, statedir.RetryDelay) != nil {
			return fmt.Errorf("the host that is using %s does not answer: %w", dir, err)
		}
	}
}

func readStore(dir statedir.Dir, q Query, to io.Writer) error {
	st, err := store.Open(dir.Store(), store.Options{ReadOnly: true, Log: slog.Default()})
	if err != nil {
		return err
	}
	return errors.Join(q.answer(st, to), st.Close())
}

func askHost(ctx context.Context, dir statedir.Dir, q Query, to io.Writer) (answered bool, err error) {
	body, err := json.Marshal(q)
	if err != nil {
		return true, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://topohost"+QueryPath, bytes.NewReader(body))
	if err != nil {
		return true, err
	}
	transport := &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dir.Dial(ctx) },
		DisableKeepAlives: true, ResponseHeaderTimeout: patience,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var mistake Mistake
		if json.NewDecoder(response.Body).Decode(&mistake) != nil {
			return true, errors.New("the host answered " + response.Status)
		}
		return true, &mistake
	}
	if _, err = io.Copy(to, response.Body); errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the host stopped before it had sent everything; run this again")
	}
	return true, err
}
