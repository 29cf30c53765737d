package store

import (
	"encoding/binary"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/tuple"
)

// A Tuple is one as it is stored. Values keep their exact encoding.
type Tuple struct {
	From   string   `msgpack:"from,omitempty"`
	Stream string   `msgpack:"stream,omitempty"`
	Fields []string `msgpack:"fields"`
	Values [][]byte `msgpack:"values"`

	Spout string `msgpack:"spout,omitempty"`
	File  string `msgpack:"file,omitempty"`
	Place string `msgpack:"place,omitempty"`
	Line  int64  `msgpack:"line,omitempty"`
	// Again is tuple.Source.Replayed.
	Again bool `msgpack:"again,omitempty"`
}

// SetOrigin records where the tuple came from.
func (t *Tuple) SetOrigin(origin tuple.Origin) {
	if origin.Source != nil {
		source := origin.Source
		t.Spout, t.File, t.Place, t.Line, t.Again = source.Spout, source.File, source.Place, origin.Line, source.Replayed
	}
}

// Origin returns where the tuple came from.
func (t *Tuple) Origin() tuple.Origin {
	if t.Spout == "" && !t.Again {
		return tuple.Origin{}
	}
	return tuple.Origin{Source: &tuple.Source{Spout: t.Spout, File: t.File, Place: t.Place, Replayed: t.Again}, Line: t.Line}
}

// Pending is the tuples whose trees a task had not finished.
type Pending struct {
	Component string  `msgpack:"component"`
	Task      int     `msgpack:"task"` // From PendingPlace.
	Tuples    []Tuple `msgpack:"tuples"`
	// Replayed says that they come from dead letters.
	Replayed bool `msgpack:"replayed,omitempty"`
}

// PendingPlace numbers the tuples that a task has for one partition of a cluster. On one host that is 0.
func PendingPlace(partition, task int) int { return partition<<8 | task }

// Index returns that of the task.
func (p *Pending) Index() int { return p.Task & 0xff }

// SetPending replaces the component's pending tuples in one PendingPlace.
func (w *Writer) SetPending(task int, tuples []Tuple, replayed bool) (err error) {
	var encoded []byte
	if len(tuples) > 0 {
		encoded, err = msgpack.Marshal(Pending{w.component, task, tuples, replayed})
	}
	w.ClearPending(task)
	w.pending[task] = encoded
	return err
}

// ClearPending is SetPending with no tuples.
func (w *Writer) ClearPending(task int) {
	if w.pending == nil {
		w.pending = map[int][]byte{}
	}
	w.pending[task] = nil
}

func (w *Writer) cutPending() (segments []segment) {
	for task, encoded := range w.pending {
		segments = append(segments, segmentOf(named(spacePending, w.component), binary.BigEndian.AppendUint16(nil, uint16(task)), encoded))
	}
	w.pending = nil
	return segments
}

// Pending returns the pending tuples of every task that has any.
func (s *Store) Pending() (all []Pending, err error) {
	err = each(s.db, []byte{spacePending}, func(_, value []byte) (bool, error) {
		all = append(all, Pending{})
		return true, msgpack.Unmarshal(value, &all[len(all)-1])
	})
	return all, err
}
