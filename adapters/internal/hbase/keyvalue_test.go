package hbase

import (
	"bytes"
	"testing"
)

func FuzzCellsFromAServer(f *testing.F) {
	f.Add(appendCell(nil, []byte("row"), Cell{Column: &Column{Family: "F", Qualifier: "q"}, Value: []byte("value")}, Now, putCell))
	f.Fuzz(func(t *testing.T, reply []byte) {
		row, err := (&cellReader{rest: reply}).row(1)
		if err != nil {
			return
		}
		again, err := (&cellReader{rest: appendCell(nil, row.Key, row.Cells[0], Now, putCell)}).row(1)
		if err != nil || !bytes.Equal(again.Key, row.Key) || *again.Cells[0].Column != *row.Cells[0].Column ||
			!bytes.Equal(again.Cells[0].Value, row.Cells[0].Value) {
			t.Fatalf("%v came back as %v (%v)", row, again, err)
		}
	})
}
