package cep

import (
	"cmp"
	"fmt"
	"math"

	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/cep/shelf"
	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/run"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// maxPieces bounds the reads of a restart.
const maxPieces = 10_000

// A durable machine is stored as its policy's text, its limits, a snapshot, and a journal of the calls since.
// When the journal outgrows the rest, a new snapshot replaces it all. So a checkpoint costs about as much
// as the input since the last one or as the state, whichever is less.
type durable struct {
	machine *run.Machine
	shelf   *shelf.Shelf
	base    int // The bytes before the journal.
	journal value.Coder
	// outgrown says that the next save takes a snapshot, so the journal need not be kept.
	outgrown bool
}

// In the journal, a call is the index of a stream or this, a time, and any values.
const advanced = -1

func (d *durable) send(stream *check.Stream, at int64, values []value.Value) error {
	if !d.outgrown { // Even an event that is refused can make others expire.
		d.note(int64(stream.Index), at, values)
	}
	return d.machine.Send(stream, at, values)
}

func (d *durable) advance(to int64) {
	if (d.machine.Due() <= to || d.machine.Now() == run.Never) && !d.outgrown {
		d.note(advanced, to, nil)
	}
	d.machine.Advance(to)
}

func (d *durable) note(call, at int64, values []value.Value) {
	d.journal.Int(&call)
	d.journal.Int(&at)
	for i := range values {
		d.journal.Value(&values[i])
	}
	d.outgrown = d.shelf.Bytes+len(d.journal.Data) > 2*d.base || d.shelf.Pieces > maxPieces
}

// save with whole leaves no journal.
func (d *durable) save(text string, whole bool) error {
	defer func() { d.journal.Data, d.outgrown = nil, false }()
	if !d.outgrown && (!whole || d.shelf.Bytes+len(d.journal.Data) == d.base) {
		return d.shelf.Append(d.journal.Data)
	}
	snapshot := d.machine.Snapshot(make([]byte, 0, d.base+d.base/8))
	var head value.Coder
	transferHead(&head, &text, &d.machine.Limits, len(snapshot))
	d.base = len(head.Data) + len(snapshot)
	return cmp.Or(d.shelf.Replace(head.Data), d.shelf.Append(snapshot))
}

func transferHead(c *value.Coder, text *string, limits *run.Limits, snapshotBytes int) int {
	c.Text(text)
	limits.Matches, limits.Held = c.Below(limits.Matches, math.MaxInt), c.Below(limits.Held, math.MaxInt)
	return c.Count(snapshotBytes)
}

// recall returns a policy as it was stored. Its machine tells nobody of its results.
func recall(name string, from *shelf.Shelf) (*policy.Policy, *durable, error) {
	data, err := from.Load()
	c, text, limits := &value.Coder{Data: data, Reading: true}, "", run.Limits{}
	size := min(transferHead(c, &text, &limits, 0), len(c.Data))
	if err = cmp.Or(err, c.Err); err != nil {
		return nil, nil, err
	}
	p, err := policy.Parse(name, name, text)
	if err != nil {
		return nil, nil, fmt.Errorf("its stored text cannot be used: %w", err)
	}
	d := &durable{machine: run.New(p.App, "", limits, deaf{}), shelf: from, base: len(data) - len(c.Data) + size}
	if _, err := d.machine.Restore(c.Data[:size]); err != nil {
		return nil, nil, err
	}
	for c.Data = c.Data[size:]; len(c.Data) > 0; {
		replay(c, p.App, d.machine)
	}
	return p, d, c.Err
}

func replay(c *value.Coder, app *check.App, machine *run.Machine) {
	var call, at int64
	c.Int(&call)
	switch c.Int(&at); {
	case call == advanced:
		machine.Advance(at)
	case call < 0 || call >= int64(len(app.Streams)):
		c.Fail()
	default:
		values := make([]value.Value, len(app.Streams[call].Types))
		for i := range values {
			c.Value(&values[i])
		}
		_ = machine.Send(app.Streams[call], at, values) // Under the same limits, it is taken or refused as before.
	}
}

type deaf struct{}

func (deaf) Row(*check.Query, *run.Event)                {}
func (deaf) Alert(*check.Query, *run.Event, []run.Cause) {}
func (deaf) Suppressed(*check.Query)                     {}
func (deaf) Dropped(*check.Query, int)                   {}
func (deaf) Failed(*check.Query, error)                  {}
