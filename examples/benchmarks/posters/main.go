// Command posters measures a server that takes JSON Lines over HTTP.
//
//	posters URL CONNECTIONS EVENTS   posts events with n from 0, in batches of 100, and prints the figures as JSON
//	posters serve FILE               is the baseline: a bare handler of net/http that appends each body and syncs
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

const batch = 100

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "serve":
		err = appendTo(args[1])
	case len(args) == 3:
		err = load(args[0], args[1], args[2])
	default:
		err = errors.New("usage: posters URL CONNECTIONS EVENTS, or posters serve FILE")
	}
	if err != nil {
		log.Fatal(err)
	}
}

// appendTo leaves it to the system to join the syncs of requests that come together.
func appendTo(path string) error {
	file, fileErr := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(fileErr, err); err != nil {
		return err
	}
	log.Printf("listening at http://%s", listener.Addr())
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, readErr := io.ReadAll(request.Body)
		_, err := file.Write(body)
		if err := errors.Join(readErr, err, file.Sync()); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		fmt.Fprintf(w, "{\"accepted\":%d}\n", bytes.Count(body, []byte("\n")))
	}))
}

func load(url, connectionsText, eventsText string) error {
	connections, connectionsErr := strconv.Atoi(connectionsText)
	events, err := strconv.Atoi(eventsText)
	if err := errors.Join(connectionsErr, err); err != nil {
		return err
	}
	bodies := make([][]byte, events/batch) // Made beforehand, since the server shares the cores.
	size := 0
	for n := range len(bodies) * batch {
		const event = `{"n":%d,"time":"2024-03-01T08:%02d:00Z","host":"web%d","level":"INFO","message":"GET /orders/%d took %d ms"}` + "\n"
		before := len(bodies[n/batch])
		bodies[n/batch] = fmt.Appendf(bodies[n/batch], event, n, n%60, n%20, n, n%997)
		size += len(bodies[n/batch]) - before
	}
	var all errgroup.Group
	began, times := time.Now(), make([]time.Duration, len(bodies))
	for first := range connections {
		all.Go(func() (err error) {
			client := &http.Client{Transport: new(http.Transport)}
			for i := first; i < len(bodies) && err == nil; i += connections {
				times[i], err = post(client, url, bodies[i])
			}
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return err
	}
	seconds := time.Since(began).Seconds()
	slices.Sort(times)
	return json.NewEncoder(os.Stdout).Encode(map[string]float64{"seconds": seconds, "bytes": float64(size), "p99": times[len(times)*99/100].Seconds()})
}

var wanted = fmt.Sprintf("{\"accepted\":%d}\n", batch)

func post(client *http.Client, url string, body []byte) (time.Duration, error) {
	began := time.Now()
	response, err := client.Post(url, "application/x-ndjson", bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if answer, err := io.ReadAll(response.Body); err != nil || string(answer) != wanted {
		return 0, errors.Join(err, fmt.Errorf("a batch was answered with %s: %s", response.Status, answer))
	}
	return time.Since(began), nil
}
