package drpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/internal/secret"
)

// Prefix starts the paths of requests.
const Prefix = "/drpc/"

var textType = []string{"text/plain; charset=utf-8"}

// Route answers Storm's routes, and leaves all else to others. It stands in front of their
// mux, which would redirect an argument with "//" or "..". desk is nil while there is no run.
func Route(desk *request.Desk, others http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, call *http.Request) {
		if !strings.HasPrefix(call.URL.Path, Prefix) {
			others.ServeHTTP(w, call)
			return
		}
		var result []byte
		function, args, failure := read(w, call)
		if desk == nil {
			failure = request.Unavailable("the topology is starting")
		} else if failure == nil {
			result, failure = desk.Call(call.Context(), function, args)
		}
		if failure != nil {
			fail(w, *failure)
			return
		}
		header := w.Header()
		header["Content-Type"], header["Content-Length"] = textType, []string{strconv.Itoa(len(result))}
		_, _ = w.Write(result) // The caller has gone.
	})
}

func fail(w http.ResponseWriter, failure request.Error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(failure.Status)
	failure.Message = secret.Hide(failure.Message)
	_ = json.NewEncoder(w).Encode(failure) // The caller has gone.
}

func read(w http.ResponseWriter, call *http.Request) (function string, args []byte, failure *request.Error) {
	function, inPath := splitPath(call.URL)
	switch {
	case call.Method == http.MethodGet:
		args = []byte(inPath)
	case call.Method != http.MethodPost:
		w.Header().Set("Allow", "GET, POST")
		return "", nil, refusal(http.StatusMethodNotAllowed, "a function is called with GET or POST")
	case inPath != "":
		return "", nil, refusal(http.StatusMethodNotAllowed, "with POST the argument is the body, so the path ends at the function")
	default:
		body := bytes.NewBuffer(make([]byte, 0, min(max(call.ContentLength, 0), 4<<10)+bytes.MinRead))
		_, err := body.ReadFrom(http.MaxBytesReader(w, call.Body, reply.MaxBodyBytes))
		if args = body.Bytes(); errors.As(err, new(*http.MaxBytesError)) {
			return "", nil, tooLarge
		} else if err != nil {
			return "", nil, request.Failed("cannot read the argument: %v", err)
		}
	}
	if len(args) > reply.MaxBodyBytes {
		return "", nil, tooLarge
	} else if !utf8.Valid(args) {
		return "", nil, request.Failed("the argument is not UTF-8 text; send binary data in Base64")
	}
	return function, args, nil
}

// splitPath cuts at the first slash that the caller did not escape, since a function's name may have one too.
func splitPath(target *url.URL) (function, args string) {
	if !strings.HasPrefix(target.RawPath, Prefix) { // It is empty if the path is escaped in the usual way.
		function, args, _ = strings.Cut(target.Path[len(Prefix):], "/")
		return function, args
	}
	function, args, _ = strings.Cut(target.RawPath[len(Prefix):], "/")
	function, _ = url.PathUnescape(function) // The server has unescaped the whole.
	args, _ = url.PathUnescape(args)
	return function, args
}

var tooLarge = refusal(http.StatusRequestEntityTooLarge, "an argument may have at most "+strconv.Itoa(reply.MaxBodyBytes)+" bytes")

func refusal(status int, message string) *request.Error {
	failure := request.Failed("%s", message)
	failure.Status = status
	return failure
}
