package store

import (
	"bytes"
	"encoding/binary"
	"testing"

	"pgregory.net/rapid"
)

// Pebble merges the writes to a row in any grouping, as it compacts.
func TestMergingRowsIsAssociative(t *testing.T) {
	rows := rapid.Custom(func(t *rapid.T) (row []byte) {
		for id := range 3 {
			c := storedCell{id: id, kind: rapid.SampledFrom([]int{plainCell, stampedCell, addedCell}).Draw(t, "kind")}
			if c.kind == stampedCell {
				c.content = binary.BigEndian.AppendUint64(nil, rapid.Uint64Max(2).Draw(t, "time"))
			}
			c.content = binary.BigEndian.AppendUint64(c.content, rapid.Uint64().Draw(t, "value"))
			if c.kind == plainCell && rapid.Bool().Draw(t, "no counter") {
				c.content = c.content[:3]
			}
			if rapid.IntRange(0, 3).Draw(t, "absent") > 0 {
				row = c.appendTo(row)
			}
		}
		return row
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := rows.Draw(t, "oldest"), rows.Draw(t, "middle"), rows.Draw(t, "newest")
		if left, right := mergeCells(nil, mergeCells(nil, a, b), c), mergeCells(nil, a, mergeCells(nil, b, c)); !bytes.Equal(left, right) {
			t.Fatalf("%x, or %x", left, right)
		}
	})
}
