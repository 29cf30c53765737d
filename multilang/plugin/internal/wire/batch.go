package wire

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
)

var errMalformed = errors.New("a message is malformed")

// A Batch is a tuple.Batch on its way.
type Batch struct {
	Input, Sender, Rows int
	Sources             []tuple.Source
	// Origins has three varints for each tuple: its source and its tree, both counted
	// from 1 or else 0, and how far its line is from the one before.
	Origins []byte
	Values  []byte // As they were encoded.
}

// Pack prepares tuples for sending. A tree cannot cross, so numberOf gives it a number, or 0 to leave it out.
func Pack(tuples *tuple.Batch, numberOf func(row int) int) *Batch {
	rows := tuples.Len()
	b := &Batch{
		Input: tuples.Input, Sender: tuples.Sender, Rows: rows,
		Origins: make([]byte, 0, 3*rows+8), Values: make([]byte, 0, tuples.Size()),
	}
	sources := map[*tuple.Source]int64{nil: 0}
	var last tuple.Origin
	var source int64
	for row := range rows {
		for field := range tuples.Width() {
			b.Values = append(b.Values, tuples.Value(row, field)...)
		}
		origin, tree := tuples.Origin(row), 0
		if origin.Source != last.Source {
			var known bool
			if source, known = sources[origin.Source]; !known {
				b.Sources = append(b.Sources, *origin.Source)
				source = int64(len(b.Sources))
				sources[origin.Source] = source
			}
		}
		if origin.Tree != nil {
			tree = numberOf(row)
		}
		b.Origins = binary.AppendVarint(binary.AppendVarint(b.Origins, source), int64(tree))
		b.Origins, last = binary.AppendVarint(b.Origins, origin.Line-last.Line), origin
	}
	return b
}

// An Unpacker turns Batches back into tuples. It keeps its builders, which remember how much room to make.
type Unpacker map[int]*tuple.Builder

// Unpack checks b's values, which must fill tuples of width fields. treeOf gives the tree that Pack numbered.
func (u Unpacker) Unpack(b *Batch, width int, treeOf func(number int) *acker.Tree) (tuple.Batch, error) {
	if b == nil {
		return tuple.Batch{}, errMalformed
	}
	if u[width] == nil {
		u[width] = tuple.NewBuilder(width)
	}
	err := b.appendTo(u[width], width, treeOf)
	if err != nil {
		delete(u, width)
		return tuple.Batch{}, err
	}
	tuples := u[width].Take()
	tuples.Input, tuples.Sender = b.Input, b.Sender
	return tuples, nil
}

func (b *Batch) appendTo(out *tuple.Builder, width int, treeOf func(number int) *acker.Tree) error {
	values, origins := tuple.NewReader(b.Values), b.Origins
	var line int64
	for range b.Rows {
		var numbers [3]int64
		for i := range numbers {
			var size int
			if numbers[i], size = binary.Varint(origins); size <= 0 {
				return errMalformed
			}
			origins = origins[size:]
		}
		source, tree := numbers[0], int(numbers[1])
		if source < 0 || source > int64(len(b.Sources)) {
			return errMalformed
		}
		line += numbers[2]
		origin := tuple.Origin{Line: line}
		if source > 0 {
			origin.Source = &b.Sources[source-1]
		}
		if tree > 0 {
			origin.Tree = treeOf(tree)
		}
		if err := out.Read(&values, width); err != nil {
			return fmt.Errorf("there is a tuple in which %w", err)
		}
		out.End(origin)
	}
	if values.Len() > 0 {
		return errors.New("there is a tuple with something in it that is not one value")
	}
	return nil
}
