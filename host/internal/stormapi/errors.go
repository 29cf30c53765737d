package stormapi

import (
	"fmt"
	"time"

	"github.com/topohost/topohost/host/unstable/api"
)

// Storm keeps this many errors of a component, and shows this much of the last in a table.
const mostErrors, lastErrorCharacters = 10, 200

// An errorPlace is null and empty where there has been no error.
type errorPlace struct {
	Host       string `json:"errorHost"`
	Port       *int   `json:"errorPort"`
	Time       *int64 `json:"errorTime"`
	LapsedSecs *int64 `json:"errorLapsedSecs"`
}

func (q *query) errorPlace(entry api.LogEntry) errorPlace {
	return errorPlace{q.host, &q.port, new(entry.Time.Unix()), new(int64(time.Since(entry.Time).Seconds()))}
}

type lastError struct {
	errorPlace
	Text string `json:"lastError"`
}

func (q *query) lastError(component string) lastError {
	entries := q.Errors(component)
	if len(entries) == 0 {
		return lastError{}
	}
	last := entries[len(entries)-1]
	return lastError{q.errorPlace(last), fmt.Sprintf("%.*s", lastErrorCharacters, last.Message)}
}

type componentError struct {
	errorPlace
	Text string `json:"error"`
}

func (q *query) componentErrors(component string) []componentError {
	entries, found := q.Errors(component), []componentError{}
	for _, entry := range entries[max(len(entries)-mostErrors, 0):] {
		found = append(found, componentError{q.errorPlace(entry), entry.Message})
	}
	return found
}
