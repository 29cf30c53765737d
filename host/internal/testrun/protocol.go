package testrun

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/topohost/topohost/host/tuple"
)

// protocolVersion is also in python/topohost/testing/_host.py.
const protocolVersion = 1

// A request is a line of JSON, and then a body of Size bytes in the run's codec.
type request struct {
	Command string `json:"command"`
	Size    int    `json:"size"`
	body    []byte

	opening
	Name   string `json:"name"`   // Of a component or a table.
	Stream string `json:"stream"` // To send on.
	// Hold keeps watermarks still after a step, as --once does until the end.
	Hold bool  `json:"hold"`
	To   int64 `json:"to"` // The time to advance to, in epoch milliseconds.
}

// An opening is the first request. Its body has the rows that tables start with.
type opening struct {
	Version int               `json:"version"`
	Codec   codec             `json:"codec"`
	Scratch string            `json:"scratch"` // An empty folder, for all that the run writes.
	Path    string            `json:"path"`
	Folder  string            `json:"folder"` // If set, the topology has no file of its own, and stands as if it were here.
	Set     map[string]string `json:"set"`
	// Given has the spouts that the test feeds, each with the names of its data's columns, if it has any.
	Given             map[string][]string `json:"given"`
	Now               int64               `json:"now"`
	Parallel          bool                `json:"parallel"`
	ExpectDeadLetters bool                `json:"expect_dead_letters"`
	TimeoutSeconds    float64             `json:"timeout"`
}

// A reply is a line of JSON, and then the bodies of its parts.
type reply struct {
	Error      string        `json:"error,omitempty"`
	Mistake    bool          `json:"mistake,omitempty"` // The error is in the topology, and nothing ran.
	Components []description `json:"components,omitempty"`
	Parts      []part        `json:"parts,omitempty"`
}

// A description is of one component.
type description struct {
	Name    string              `json:"name"`
	Streams map[string][]string `json:"streams"`
	Inputs  [][2]string         `json:"inputs"` // Each is a component and a stream.
	Folder  string              `json:"folder,omitempty"`
	// IsFunction says that its state is in an SDK's form.
	IsFunction bool `json:"is_function"`
}

// A part is a list of rows: a stream's tuples, dead letters, or the entries of some state or of a table.
type part struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Stream string `json:"stream"`
	Size   int    `json:"size"`
	body   []byte
}

// A codec is "msgpack" or "json", whichever the test's interpreter would use for a bolt.
type codec string

func (c codec) decode(body []byte) (tuple.Value, error) {
	if c == "json" {
		return tuple.AppendFromJSON(nil, body)
	}
	return body, nil
}

// rows gathers a part's body.
type rows struct {
	codec codec
	count int
	data  []byte
}

func (r *rows) add(values ...tuple.Value) {
	if r.count++; r.codec != "json" {
		r.data = tuple.AppendListHeader(r.data, len(values))
		for _, v := range values {
			r.data = append(r.data, v...)
		}
		return
	}
	r.data = append(r.data, ",["...)
	for i, v := range values {
		if i > 0 {
			r.data = append(r.data, ',')
		}
		extended, err := tuple.AppendJSON(r.data, v, tuple.Wire)
		if err != nil {
			extended, _ = tuple.AppendJSON(r.data, v, tuple.Display) // It never fails.
		}
		r.data = extended
	}
	r.data = append(r.data, ']')
}

// take returns the rows as a part, and forgets them.
func (r *rows) take(kind, name, stream string) part {
	body := tuple.AppendListHeader(nil, r.count)
	if r.codec == "json" {
		body = append(append([]byte("["), r.data[min(1, len(r.data)):]...), ']')
	} else {
		body = append(body, r.data...)
	}
	r.count, r.data = 0, nil
	return part{Kind: kind, Name: name, Stream: stream, Size: len(body), body: body}
}

var errHungUp = errors.New("the test has ended")

// listen reads ahead, so that the end of the requests ends ctx even in the middle of a step.
func listen(ctx context.Context, from io.Reader) (context.Context, <-chan request) {
	ctx, cancel := context.WithCancelCause(ctx)
	requests := make(chan request, 1)
	go func() {
		for reader := bufio.NewReader(from); ctx.Err() == nil; {
			if r, err := readRequest(reader); err != nil {
				cancel(err)
			} else {
				requests <- r
			}
		}
	}()
	return ctx, requests
}

func readRequest(from *bufio.Reader) (r request, err error) {
	line, err := from.ReadBytes('\n')
	if err != nil {
		return r, errHungUp
	}
	if err := json.Unmarshal(line, &r); err != nil || r.Size < 0 {
		return r, fmt.Errorf("this command is only for topohost.testing, which would not send %.80q", line)
	}
	r.body = make([]byte, r.Size)
	if _, err := io.ReadFull(from, r.body); err != nil {
		return r, errHungUp
	}
	return r, nil
}

func (r reply) writeTo(to io.Writer) error {
	err := json.NewEncoder(to).Encode(r)
	for i := 0; i < len(r.Parts) && err == nil; i++ {
		_, err = to.Write(r.Parts[i].body)
	}
	return err
}
