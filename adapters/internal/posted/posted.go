// Package posted is what bolts share that leave their output in the checkpoint, as a component.Outbox does.
//
// It posts data and whole tuples, and notes how far a delivery has got. Making a delivery exactly-once is left to each bolt.
package posted

import (
	"context"
	"errors"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/capability"
)

// ErrForeignMark is for a delivery whose mark the bolt cannot read.
var ErrForeignMark = errors.New("an earlier run left output of another kind of bolt with this name. Undo the edit, or rename this bolt")

// A Poster posts the output of one task.
type Poster struct {
	Task component.Task
	// Plenty is so many bytes that a server should not be left waiting for the next checkpoint. With 0 it always waits.
	Plenty int

	unhurried int
}

// Post is Task.Post, and asks for a checkpoint whenever there is Plenty.
func (p *Poster) Post(data []byte) {
	p.Task.Post(data)
	if p.unhurried += len(data); p.Plenty > 0 && p.unhurried >= p.Plenty {
		p.unhurried = 0
		p.Task.(capability.TrackingTask).Hurry()
	}
}

// A Bolt posts its tuples, for Parse.
type Bolt struct {
	Poster
	Inputs []component.Input

	buffer []byte
}

// Process implements component.Bolt.
func (b *Bolt) Process(_ context.Context, in tuple.Batch) error {
	b.buffer = appendTuples(b.buffer[:0], &b.Inputs[in.Input], &in)
	b.Post(b.buffer)
	return nil
}
