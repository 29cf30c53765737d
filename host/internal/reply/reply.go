// Package reply is how the routes of the API read requests and answer.
package reply

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/unstable/api"
)

// MaxBodyBytes is the most that a request may send.
const MaxBodyBytes = 1 << 20

// errTooLarge is the answer to one that sends more.
var errTooLarge = TooLarge(MaxBodyBytes)

// TooLarge is the answer to a body of more than the given size.
func TooLarge(most int64) *api.Error {
	return api.Errorf(http.StatusRequestEntityTooLarge, "a body may have at most %d bytes", most)
}

// JSON makes a route of a function. An error that is no *api.Error is a 500.
func JSON[Answer any](route func(*http.Request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if answer, err := route(request); err != nil {
			Fail(w, err)
		} else {
			Write(w, http.StatusOK, answer)
		}
	}
}

// Fail answers with an error.
func Fail(w http.ResponseWriter, err error) {
	failure := &api.Error{Status: http.StatusInternalServerError, Message: err.Error()}
	errors.As(err, &failure)
	Write(w, failure.Status, api.Error{Message: secret.Hide(failure.Message)})
}

// Write answers in JSON.
func Write(w http.ResponseWriter, status int, answer any) {
	encoded, err := json.Marshal(answer)
	if err != nil {
		Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(encoded, '\n')) // The client has gone.
}

// Decode reads a request's body. An empty one leaves into as it is.
func Decode(request *http.Request, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, request.Body, MaxBodyBytes))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(into); {
	case err == nil || errors.Is(err, io.EOF):
		return nil
	case errors.As(err, new(*http.MaxBytesError)):
		return errTooLarge
	default:
		return api.Errorf(http.StatusBadRequest, "cannot read the body: %v", err)
	}
}
