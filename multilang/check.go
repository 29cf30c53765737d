package multilang

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/probe"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// A Check tests a program against a protocol.
//
// Unstable: it is for the topohost command.
type Check struct {
	Command    []string
	Batch      bool     // The batch protocol, instead of Storm's.
	Role       string   // "bolt", "spout", or "" to find out.
	Serializer string   // "json", "msgpack", or "" to find out.
	Tuples     []string // For a bolt: JSON lists, or objects that name the fields. None means samples of text.
	Timeout    time.Duration
}

// ErrBadCheck marks an error in a Check's own fields.
//
// Unstable: it is for the topohost command.
var ErrBadCheck = errors.New("cannot check")

// Run returns what the program does right and wrong, a line each, and whether it keeps to the protocol.
func (c Check) Run(ctx context.Context) (report string, passed bool, err error) {
	o, err := c.options()
	if err != nil {
		return "", false, fmt.Errorf("%w: %w", ErrBadCheck, err)
	}
	run := probe.Run
	if c.Batch {
		run = probeBatch
	}
	r, err := run(ctx, o)
	return r.String(), r.Problems == 0, err
}

func (c Check) options() (o probe.Options, err error) {
	o = probe.Options{Command: process.Command{Args: c.Command}, Role: c.Role, Serializer: wire.Serializer(c.Serializer), Timeout: c.Timeout}
	switch {
	case len(c.Command) == 0:
		return o, errors.New("there is no command")
	case !slices.Contains([]string{"", probe.Bolt, probe.Spout}, c.Role):
		return o, fmt.Errorf("the role is bolt or spout, not %q", c.Role)
	case !slices.Contains([]wire.Serializer{"", wire.JSON, wire.Msgpack}, o.Serializer):
		return o, fmt.Errorf("the serializer is json or msgpack, not %q", c.Serializer)
	case c.Timeout <= 0:
		return o, errors.New("the timeout must be above 0")
	}
	if o.Command.Dir, err = os.Getwd(); err != nil {
		return o, err
	}
	if _, err := o.Command.Program(); err != nil {
		return o, fmt.Errorf("cannot run %q: %w", c.Command[0], err)
	}
	if c.Tuples == nil {
		c.Tuples = []string{`["the quick brown fox"]`, `["naïve 梨 🍐"]`, `["two lines\nend\n"]`}
	}
	o.Fields, o.Samples, err = parseSamples(c.Tuples)
	return o, err
}

func parseSamples(texts []string) (fields []string, samples tuple.Batch, err error) {
	var out *tuple.Builder
	var width int
	for _, spelling := range texts {
		encoded, err := tuple.AppendFromJSON(nil, []byte(spelling))
		sample := tuple.Value(encoded)
		if err != nil || sample.Kind() != tuple.List && sample.Kind() != tuple.Map || sample.Check() != nil {
			return nil, samples, fmt.Errorf("the tuple %s is not a JSON list or object of values that a tuple can hold", spelling)
		}
		var names []string
		var values []tuple.Value
		for items, n := sample.Items(); n > 0; n-- {
			if sample.Kind() == tuple.Map {
				names = append(names, text(items.Next()))
			}
			values = append(values, items.Next())
		}
		if out == nil {
			out, fields, width = tuple.NewBuilder(len(values)), names, len(values)
		} else if len(values) != width || !slices.Equal(names, fields) {
			return nil, samples, fmt.Errorf("the tuple %s has other fields than the first", spelling)
		}
		for _, v := range values {
			out.Value(v)
		}
		out.End(tuple.Origin{})
	}
	return fields, out.Take(), nil
}
