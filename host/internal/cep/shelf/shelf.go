// Package shelf keeps long byte strings in a component's state, in pieces of a size that the store likes.
package shelf

import (
	"encoding/binary"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

const pieceBytes = 1 << 20

// A Shelf is one such string. Unless it is known to be empty, Load comes first.
type Shelf struct {
	state  component.State
	prefix []byte
	// Pieces is how many it has, and Bytes its length.
	Pieces, Bytes int
}

// New returns the one with a name.
func New(state component.State, name string) *Shelf {
	return &Shelf{state: state, prefix: slices.Clip(tuple.TextKey(name))}
}

// Key returns where a piece is.
func (s *Shelf) Key(piece int) []byte { return binary.BigEndian.AppendUint64(s.prefix, uint64(piece)) }

// Load returns all of it.
func (s *Shelf) Load() (data []byte, err error) {
	for s.Pieces = 0; ; s.Pieces++ {
		piece, err := s.state.Get(s.Key(s.Pieces))
		if data = append(data, piece...); piece == nil {
			s.Bytes = len(data)
			return data, err
		}
	}
}

// Append adds to it, and writes nothing else.
func (s *Shelf) Append(data []byte) error {
	for piece := range slices.Chunk(data, pieceBytes) {
		if err := s.state.Set(s.Key(s.Pieces), piece); err != nil {
			return err
		}
		s.Pieces, s.Bytes = s.Pieces+1, s.Bytes+len(piece)
	}
	return nil
}

// Replace with nothing removes it.
func (s *Shelf) Replace(data []byte) error {
	before := s.Pieces
	s.Pieces, s.Bytes = 0, 0
	err := s.Append(data)
	for piece := s.Pieces; piece < before && err == nil; piece++ {
		err = s.state.Set(s.Key(piece), nil)
	}
	return err
}

// Show is for "topohost state". A piece means nothing alone, so it gives its number and size.
func Show(_ component.StateLayout, suffix, piece []byte) tuple.Value {
	if len(suffix) != 8 {
		return nil
	}
	shown := tuple.AppendUint(tuple.AppendText(tuple.AppendMapHeader(nil, 2), "piece"), binary.BigEndian.Uint64(suffix))
	return tuple.AppendInt(tuple.AppendText(shown, "bytes"), int64(len(piece)))
}
