// Command callers measures a DRPC function that adds "!" to its argument.
//
//	callers URL CONNECTIONS DURATION   calls it, checks every answer, and prints the figures as JSON
//	callers serve                      is the baseline: that function as a bare handler of net/http
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

func main() {
	err := errors.New("usage: callers URL CONNECTIONS DURATION, or callers serve")
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		err = serve()
	} else if len(os.Args) == 4 {
		err = measure(os.Args[1], os.Args[2], os.Args[3])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "serving DRPC at http://%s\n", listener.Addr())
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		args, _ := io.ReadAll(request.Body) // The caller checks the answer.
		_, _ = w.Write(append(args, '!'))
	}))
}

func measure(address, connectionsText, durationText string) error {
	target, urlErr := url.Parse(address)
	connections, numberErr := strconv.Atoi(connectionsText)
	duration, durationErr := time.ParseDuration(durationText)
	if err := errors.Join(urlErr, numberErr, durationErr); err != nil {
		return err
	}
	var all errgroup.Group
	began, each := time.Now(), make([][]time.Duration, connections)
	for i := range each {
		all.Go(func() (err error) {
			each[i], err = call(target, i, began.Add(duration))
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return err
	}
	seconds, times := time.Since(began).Seconds(), slices.Concat(each...)
	slices.Sort(times)
	return json.NewEncoder(os.Stdout).Encode(map[string]float64{
		"requests": float64(len(times)), "seconds": seconds,
		"p50": times[len(times)/2].Seconds(), "p99": times[len(times)*99/100].Seconds(),
	})
}

// call makes one request after another, each with its own argument. It does without
// http.Client, whose goroutines would take much of the cores that are being measured.
func call(target *url.URL, caller int, until time.Time) (times []time.Duration, err error) {
	conn, err := net.Dial("tcp", target.Host)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	for answers := bufio.NewReader(conn); len(times) == 0 || time.Now().Before(until); {
		args, began := fmt.Sprintf("call %d of caller %d", len(times), caller), time.Now()
		if _, err := fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", target.Path, target.Host, len(args), args); err != nil {
			return nil, err
		}
		response, err := http.ReadResponse(answers, nil)
		if err != nil {
			return nil, err
		}
		result, err := io.ReadAll(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return nil, err
		} else if response.StatusCode != http.StatusOK || string(result) != args+"!" {
			return nil, fmt.Errorf("%q was answered with %s: %q", args, response.Status, result)
		}
		times = append(times, time.Since(began))
	}
	return times, nil
}
