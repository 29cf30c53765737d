// Package steering has the routes that change a running topology: topohost's own, and Storm's.
package steering

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/unstable/api"
)

// longestWait bounds the wait of a kill.
const longestWait = 24 * time.Hour

// Controls steer one run.
type Controls struct {
	Names  func(id string) bool // Whether an ID in Storm's routes is this topology's.
	Engine *engine.Engine
	Stop   func() // Does what Ctrl-C does.
	Log    *slog.Logger
}

// Route adds the routes to mux.
func (c Controls) Route(mux *http.ServeMux) {
	mux.Handle("POST /api/activate", control(c, func(*http.Request, struct{}) (string, error) { return c.Engine.Activate() }))
	mux.Handle("POST /api/deactivate", control(c, func(r *http.Request, _ struct{}) (string, error) { return c.Engine.Deactivate(r.Context()) }))
	mux.Handle("POST /api/rebalance", control(c, c.rebalance))
	mux.Handle("POST /api/kill", control(c, func(_ *http.Request, body api.Kill) (string, error) { return c.kill(body.WaitSeconds) }))
	mux.Handle("POST /api/dead/discard", control(c, c.discard))
	mux.Handle("POST /api/dead/replay", reply.JSON(c.replay))
	c.routeStorm(mux)
}

// control makes a route of an action that returns a sentence on what it did.
func control[Body any](c Controls, action func(*http.Request, Body) (string, error)) http.Handler {
	return reply.JSON(func(request *http.Request) (api.Done, error) {
		var body Body
		if err := read(request, &body); err != nil {
			return api.Done{}, err
		}
		message, err := action(request, body)
		return api.Done{State: c.Engine.Phase(), Message: message}, withStatus(err)
	})
}

// read refuses a query, since ignoring "?component=…" would discard more than was meant.
func read(request *http.Request, body any) error {
	if _, err := reply.Parameters(request); err != nil {
		return err
	}
	return reply.Decode(request, body)
}

// withStatus gives all of an error's text the status of its cause.
func withStatus(err error) error {
	if err == nil {
		return nil
	}
	cause := &api.Error{Status: http.StatusInternalServerError}
	if errors.As(err, new(*store.NoComponentError)) {
		cause.Status = http.StatusNotFound
	}
	errors.As(err, &cause)
	return api.Errorf(cause.Status, "%v", err)
}

func (c Controls) rebalance(request *http.Request, body api.Rebalance) (string, error) {
	if len(body.Parallelism) == 0 {
		return "", api.Errorf(http.StatusBadRequest, `name a component and its number of tasks, as in {"parallelism": {"count": 4}}`)
	}
	return c.Engine.Rebalance(request.Context(), body.Parallelism)
}

func (c Controls) kill(waitSeconds float64) (news string, err error) {
	if waitSeconds < 0 || waitSeconds > longestWait.Seconds() {
		return "", api.Errorf(http.StatusBadRequest, "the wait must be from 0 to %v seconds, not %v", longestWait.Seconds(), waitSeconds)
	}
	wait := time.Duration(waitSeconds * float64(time.Second))
	if news = "killed: stopping when the tuples under way are done"; wait > 0 {
		news = fmt.Sprintf("killed: the spouts take no input, and the topology stops in %s", wait)
	}
	c.Log.Info(news)
	c.Engine.StopAfter(wait, c.Stop)
	return news, nil
}

func (c Controls) discard(request *http.Request, body api.Letters) (string, error) {
	discarded, err := c.Engine.DiscardLetters(request.Context(), body.Component)
	news := "discarded " + letters(discarded)
	if discarded > 0 {
		c.Log.Info(news)
	}
	return news, err
}

func (c Controls) replay(request *http.Request) (answer api.Replayed, err error) {
	var body api.Letters
	if err := read(request, &body); err != nil {
		return answer, err
	}
	status, failedAgain, err := c.Engine.ReplayLetters(request.Context(), body.Component)
	if err != nil {
		return answer, withStatus(err)
	}
	answer.State, answer.Replayed, answer.FailedAgain = c.Engine.Phase(), status.Replayed, failedAgain
	if answer.Message = "replayed " + letters(status.Replayed); failedAgain > 0 {
		answer.Message += ", which led to " + english.Plural(int(failedAgain), "new one", "")
	}
	for _, left := range status.Left {
		answer.Left += left.Count
		answer.Message += "\n" + left.String()
	}
	c.Log.Info(answer.Message)
	return answer, nil
}

func letters(n int64) string { return english.Plural(int(n), "dead letter", "") }
