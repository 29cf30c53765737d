package wire_test

import (
	"bytes"
	"testing"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// Whatever Unpack accepts must be packed again into the same values, from the same places.
func FuzzUnpack(f *testing.F) {
	f.Add(2, uint8(1), []byte{2, 0, 6, 0, 0, 1}, []byte("\xa3fig\x92\xc0\x01"))
	f.Add(1, uint8(2), []byte{4, 0, 0}, []byte("\xc0\xc0"))
	f.Add(1<<30, uint8(0), []byte{0, 0, 0}, []byte{})
	f.Fuzz(func(t *testing.T, rows int, width uint8, origins, values []byte) {
		unpack := func(b *wire.Batch) (tuple.Batch, error) {
			return wire.Unpacker{}.Unpack(b, int(width), func(int) *acker.Tree { return nil })
		}
		first, err := unpack(&wire.Batch{Rows: rows, Sources: []tuple.Source{{File: "a"}}, Origins: origins, Values: values})
		if err != nil {
			return
		}
		packed := wire.Pack(&first, nil)
		second, err := unpack(packed)
		if err != nil || !bytes.Equal(packed.Values, values) || second.Len() != first.Len() {
			t.Fatalf("%x came back as %x: %v", values, packed.Values, err)
		}
		for row := range first.Len() {
			if first.Origin(row).String() != second.Origin(row).String() {
				t.Errorf("origin %s came back as %s", first.Origin(row), second.Origin(row))
			}
		}
	})
}

// A copier is a task with one table, which writes down again whatever is done to it.
type copier struct {
	component.Task
	changes wire.Changes
}

func (c *copier) State() component.State             { return c }
func (c *copier) Get([]byte) ([]byte, error)         { return nil, nil }
func (c *copier) Set(key, value []byte) error        { c.changes.Set(key, value); return nil }
func (c *copier) Put(row []byte, cells [][]byte)     { c.changes.Put(0, row, cells) }
func (c *copier) Measure(name string, value float64) { c.changes.Measure(name, value) }

func copied(changes wire.Changes) (wire.Changes, error) {
	c := new(copier)
	err := changes.Apply(c, []wire.Table{{Table: c, Columns: []string{"a", "b", "c"}}})
	return c.changes, err
}

func FuzzChanges(f *testing.F) {
	var seed wire.Changes
	seed.Set([]byte("key"), nil)
	seed.Put(0, []byte("row"), [][]byte{nil, {}, []byte("cell")})
	seed.Measure("name", 0.5)
	if again, err := copied(seed); err != nil || !bytes.Equal(again, seed) {
		f.Fatalf("%x came back as %x: %v", seed, again, err)
	}
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, _ := copied(data)
		if second, err := copied(first); err != nil || !bytes.Equal(first, second) {
			t.Errorf("%x came back as %x: %v", first, second, err)
		}
	})
}
