package store

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/cockroachdb/pebble/v2"
)

// A cell's kind, in the bits above its column ID, says how it combines with an older one.
const (
	plainCell   = iota << kindShift // Replaces it.
	stampedCell                     // Starts with a time, and replaces only a cell with a time that is no later.
	addedCell                       // Is added to it, as 8 bytes.

	kindShift = 24
	idMask    = 1<<kindShift - 1
	wordBytes = 8
)

type storedCell struct {
	id, kind int
	content  []byte
}

func cutCell(cells []byte) (c storedCell, rest []byte) {
	number, n := binary.Uvarint(cells)
	c.id, c.kind = int(number)&idMask, int(number)&^idMask
	c.content, rest = cutSized(cells[n:])
	return c, rest
}

func (c storedCell) appendTo(dst []byte) []byte {
	return appendSized(binary.AppendUvarint(dst, uint64(c.id|c.kind)), c.content)
}

func (c storedCell) value() []byte {
	if c.kind == stampedCell {
		return c.content[wordBytes:]
	}
	return c.content
}

// over returns what c makes of an older cell. It is associative, as Pebble needs. A cell
// with no time counts as later than any with one, as in HBase, where it gets the present time.
func (c storedCell) over(older storedCell) storedCell {
	switch {
	case c.kind == stampedCell && (older.kind != stampedCell || bytes.Compare(older.content[:wordBytes], c.content[:wordBytes]) > 0):
		return older
	case c.kind != addedCell || older.kind == stampedCell:
		return c
	case len(older.content) == wordBytes:
		c.content = binary.BigEndian.AppendUint64(nil, binary.BigEndian.Uint64(older.content)+binary.BigEndian.Uint64(c.content))
	}
	c.kind = older.kind
	return c
}

// mergeCells appends the row that newer makes of older.
func mergeCells(dst, older, newer []byte) []byte {
	for len(older) > 0 && len(newer) > 0 {
		a, olderRest := cutCell(older)
		b, newerRest := cutCell(newer)
		switch {
		case a.id < b.id:
			dst, older = a.appendTo(dst), olderRest
		case a.id > b.id:
			dst, newer = b.appendTo(dst), newerRest
		default:
			dst, older, newer = b.over(a).appendTo(dst), olderRest, newerRest
		}
	}
	return append(append(dst, older...), newer...)
}

type cellMerger struct{ cells []byte }

func newCellMerger(_, value []byte) (pebble.ValueMerger, error) {
	return &cellMerger{bytes.Clone(value)}, nil
}

func (m *cellMerger) MergeNewer(value []byte) error {
	m.cells = mergeCells(nil, m.cells, value)
	return nil
}

func (m *cellMerger) MergeOlder(value []byte) error {
	m.cells = mergeCells(nil, value, m.cells)
	return nil
}

func (m *cellMerger) Finish(bool) ([]byte, io.Closer, error) { return m.cells, nil, nil }
