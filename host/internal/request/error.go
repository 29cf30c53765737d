package request

import (
	"fmt"
	"net/http"
)

// An Error is an answer that is no result, in the form that Storm gives it.
type Error struct {
	Status  int    `json:"-"`
	Kind    string `json:"error"`
	Message string `json:"errorMessage"`
}

// Stopping is the answer of a topology that will take no more requests.
var Stopping = Unavailable("the topology is stopping")

func errorf(status int, kind, format string, args ...any) *Error {
	return &Error{Status: status, Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Failed is the error of a request that was refused by a bolt, or could not be given to one.
func Failed(format string, args ...any) *Error {
	return errorf(http.StatusBadRequest, "FAILED_REQUEST", format, args...)
}

// Unavailable is the error of a topology that is not taking requests.
func Unavailable(cause string) *Error {
	return errorf(http.StatusServiceUnavailable, "SERVER_SHUTDOWN", "%s", cause)
}

func overloaded(format string, args ...any) *Error {
	return errorf(http.StatusServiceUnavailable, "SERVER_OVERLOADED", format, args...)
}
