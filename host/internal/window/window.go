// Package window decides which windows a tuple falls in, and when each is emitted and closed.
//
// What is kept of a window's tuples is left to its Contents. A batch is sorted into
// windows first, so that each costs one state change and at most one emit.
//
// Each key in the state is a tuple.Key and then one of these:
//
//	'w' ID       a window's head: its edges, and the small part of its contents
//	'w' ID PART… a chunk or a member of its contents, which only the head leads to
//	'c' CELL     the ID of the session that has tuples in a stretch of time
//	'n'          how many tuples the key has had, for windows by count
package window

import (
	"encoding/binary"

	"github.com/topohost/topohost/host/tuple"
)

// Contents is what one task keeps of each window's tuples. A window's summary is stored in its head, and
// is empty at first. Whatever grows with the tuples belongs in its Place. Methods append their results to dst.
type Contents interface {
	// Start is called before the tuples of a batch are read.
	Start(in *tuple.Batch)
	// Read takes what it needs of a tuple whose time is at, and changes no window. An error is the tuple's fault.
	Read(row int, at int64) error
	// Add gives the summary with some tuples added, all of which have been read. Those of equal times are in order of arrival.
	Add(dst []byte, w Stored, rows []int32) []byte
	// Merge gives the summary with the tuples of another session added. That is then freed.
	Merge(dst []byte, w, other Stored) []byte
	// Emit appends the window's own values to a tuple.
	Emit(out *tuple.Builder, w Stored)
	// Free deletes all that is in the window's Place.
	Free(w Stored)
}

// Stored is one window's contents.
type Stored struct {
	Place
	Summary []byte
}

const (
	headTag    = 'w'
	cellTag    = 'c'
	counterTag = 'n'
	memberTag  = 'm'
	chunkTag   = 'l'
	idBytes    = 8
)

func appendID(key []byte, tag byte, id int64) []byte {
	return binary.BigEndian.AppendUint64(append(key, tag), uint64(id))
}

// splitID undoes appendID.
func splitID(key []byte) (owner []byte, id int64) {
	return key[:len(key)-idBytes-1], int64(binary.BigEndian.Uint64(key[len(key)-idBytes:]))
}

// A span is from start up to, but not including, end: in epoch milliseconds, or in a key's tuples.
type span struct{ start, end int64 }

// A head is the record of an open window.
type head struct {
	span
	tuples  int64 // 0 if there is no such window.
	emitted bool  // It has not changed since it was last emitted.
	key     []byte
	summary []byte
}

func (h *head) decode(value []byte) {
	if *h = (head{key: h.key, summary: h.summary[:0]}); len(value) == 0 {
		return
	}
	r := tuple.NewReader(value)
	h.start, h.end, h.tuples, h.emitted = NextInt(&r), NextInt(&r), NextInt(&r), r.Next().Bool()
	h.summary = append(h.summary, value[len(value)-r.Len():]...)
}

func (h *head) encode(dst []byte) []byte {
	dst = tuple.AppendInt(tuple.AppendInt(tuple.AppendInt(dst, h.start), h.end), h.tuples)
	return append(tuple.AppendBool(dst, h.emitted), h.summary...)
}

// NextInt reads what tuple.AppendInt stored, or 0 if nothing is left.
func NextInt(r *tuple.Reader) int64 {
	if r.Len() == 0 {
		return 0
	}
	n, _ := r.Next().Int()
	return n
}

// NextBytes reads what tuple.AppendBytes stored, or nil if nothing is left.
func NextBytes(r *tuple.Reader) []byte {
	if r.Len() == 0 {
		return nil
	}
	return r.Next().Content()
}
