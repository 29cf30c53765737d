package monitor

import (
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/unstable/api"
)

// Route adds the routes that give figures.
func (m *Monitor) Route(mux *http.ServeMux) {
	mux.Handle("GET /metrics", prometheusHandler(m.collect))
	mux.Handle("GET /api/status", reply.JSON(func(request *http.Request) (api.Status, error) {
		_, window, err := parameters(request, "window")
		if err != nil {
			return api.Status{}, err
		}
		return m.Status(window), nil
	}))
	mux.Handle("GET /api/history", reply.JSON(func(request *http.Request) (api.History, error) {
		query, window, err := parameters(request, "component", "window")
		if err != nil {
			return api.History{}, err
		}
		return m.History(query.Get("component"), window)
	}))
}

func parameters(request *http.Request, names ...string) (query url.Values, window time.Duration, err error) {
	if query, err = reply.Parameters(request, names...); err == nil {
		window, err = Window(query)
	}
	return query, window, err
}

// Window returns the window that a query asks for, or 0 for the whole run.
func Window(query url.Values) (time.Duration, error) {
	seconds, err := reply.Number(query, "window", 0, math.MaxInt32, 0)
	return time.Duration(seconds) * time.Second, err
}
