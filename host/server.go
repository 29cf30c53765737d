package host

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/topohost/topohost/host/internal/drpc"
	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/journal"
	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/steering"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/unstable/api"
	"github.com/topohost/topohost/host/unstable/listen"
)

// ServeOptions say where a Server listens. With the zero value it does not.
type ServeOptions struct {
	// UI is the address of the page and of every route, and DRPC one for /drpc/ alone. Each is HOST:PORT, or a port of 127.0.0.1.
	UI, DRPC string
	// Token is what every request must bring. Any address but loopback needs one.
	Token string
	// CertFile and KeyFile, in PEM, turn on TLS.
	CertFile, KeyFile string
	Log               *slog.Logger
}

// A Server answers on the network for one run after another. Give it to each in RunOptions.
type Server struct {
	// UIURL and DRPCURL are where it listens, or empty.
	UIURL, DRPCURL string

	log     *slog.Logger
	journal journal.Journal
	current atomic.Pointer[http.Handler]
	stops   []func()

	farewell    steering.Farewell
	deactivated bool // The last run was, so the next one is.
}

// Serve takes the addresses and begins to answer. Close the Server after its last run.
func Serve(o ServeOptions) (*Server, error) {
	s := newServer(o.Log)
	secret.Add(o.Token)
	certificate, err := listen.LoadTLS(o.CertFile, o.KeyFile)
	access := listen.Access{Token: o.Token, TLS: certificate, ToSetToken: "start the host with TOPOHOST_TOKEN set"}
	if warning := listen.Expired(certificate, o.CertFile); warning != "" {
		s.log.Warn(warning)
	}
	if err == nil && o.UI != "" {
		s.UIURL, err = s.listen(access, "--ui", o.UI, "the UI and the API", s.answer)
	}
	if err == nil && o.DRPC != "" {
		s.DRPCURL, err = s.listen(access, "--drpc", o.DRPC, "DRPC", s.answerDRPC)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func newServer(log *slog.Logger) *Server {
	if log == nil {
		log = slog.Default()
	}
	s := new(Server)
	s.log = s.journal.Keep(log)
	s.current.Store(new(drpc.Route(nil, s.routesWithoutRun("the topology is starting"))))
	return s
}

// routesWithoutRun refuses what needs a run, for a reason.
func (s *Server) routesWithoutRun(reason string) *http.ServeMux {
	mux := http.NewServeMux()
	s.standingRoutes(mux)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		reply.Fail(w, api.Errorf(http.StatusServiceUnavailable, "%s", reason))
	})
	return mux
}

func (s *Server) listen(access listen.Access, flag, address, what string, routes http.HandlerFunc) (url string, err error) {
	listener, err := access.Listen(flag, address)
	if err != nil {
		return "", err
	}
	s.stops = append(s.stops, listen.Serve(listener, access.Guard(routes, reply.MaxBodyBytes)))
	s.log.Info(fmt.Sprintf("serving %s at %s", what, listener.URL))
	if !listener.Loopback && access.TLS == nil {
		s.log.Warn(fmt.Sprintf("%s %s has no TLS, so the token and the data cross the network in the clear; see --tls-cert", flag, address))
	}
	return listener.URL, nil
}

func (s *Server) answer(w http.ResponseWriter, request *http.Request) {
	(*s.current.Load()).ServeHTTP(w, request)
}

func (s *Server) answerDRPC(w http.ResponseWriter, request *http.Request) {
	if path := request.URL.Path; strings.HasPrefix(path, drpc.Prefix) || listen.IsProbe(path) {
		s.answer(w, request)
	} else {
		reply.Fail(w, api.Errorf(http.StatusNotFound, "this address serves only /drpc/FUNCTION, not %q", path))
	}
}

// Log returns ServeOptions.Log, such that /api/logs also has what it is told. A run's messages are there anyway.
func (s *Server) Log() *slog.Logger { return s.log }

// Close lets go of the addresses.
func (s *Server) Close() {
	for _, stop := range s.stops {
		stop()
	}
	s.farewell.Say()
}

// attach answers with a run's routes until detach is called.
func (s *Server) attach(r *Run) (detach func()) {
	if s.deactivated {
		_, _ = r.engine.Deactivate(context.Background()) // Before the run begins, it waits for nothing.
	}
	end := s.answerWith(r.engine.Desk(), r.routes())
	return func() {
		r.engine.Desk().Close() // For a run that ended before it began.
		end()
		s.deactivated = r.engine.Deactivated()
	}
}

// answerWith puts routes in the place of the present ones. end returns once they are no longer in use.
func (s *Server) answerWith(desk *request.Desk, routes http.Handler) (end func()) {
	var lease listen.Lease
	lent := drpc.Route(desk, lease.Lend(routes))
	before := s.current.Swap(&lent)
	return func() {
		lease.End()
		s.current.Store(before)
	}
}

// listenIn also answers on the socket in dir, until stop is called.
func (s *Server) listenIn(dir statedir.Dir, st *store.Store) (stop func()) {
	listener, err := dir.Listen()
	if err != nil {
		s.log.Warn("other commands cannot reach this run: " + err.Error())
		return func() {}
	}
	var lease listen.Lease
	stopSocket := listen.Serve(listener, s.onSocket(http.HandlerFunc(s.answer), lease.Lend(inspect.Queries(st))))
	return func() {
		lease.End()
		stopSocket()
	}
}

// onSocket adds the routes that only the socket has: one gives things as they are stored, and one outlasts the run.
func (s *Server) onSocket(routes, queries http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case inspect.QueryPath:
			queries.ServeHTTP(w, request)
		case api.EndPath:
			s.farewell.ServeHTTP(w, request)
		default:
			routes.ServeHTTP(w, request)
		}
	}
}
