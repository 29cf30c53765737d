package records

import (
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/topohost/topohost/host/tuple"
)

// maxValueBytes is the limit of a line, applied to a list or a map.
const maxValueBytes = 32 << 20

// A node is a part of a Parquet schema. Rows are put together from the levels of its leaves, as in Dremel.
type node struct {
	name     string
	children []*node
	cursors  []*cursor // Of its leaves.
	encode   encoder   // For a leaf.

	optional, repeated     bool
	definition, repetition int
	// A list or a map is a group around a repeated one, and neither of them shows in the value.
	wraps, pairs bool
}

// newNode takes the elements that describe the column, which the library keeps to itself, off the list.
func newNode(column *parquet.Column, elements *[]format.SchemaElement) *node {
	element := &(*elements)[0]
	*elements = (*elements)[1:]
	n := &node{
		name: column.Name(), optional: column.Optional(), repeated: column.Repeated(),
		definition: column.MaxDefinitionLevel(), repetition: column.MaxRepetitionLevel(),
	}
	if column.Leaf() {
		n.cursors, n.encode = []*cursor{{column: column.Index()}}, encoderOf(column.Type(), element)
		return n
	}
	for _, inner := range column.Columns() {
		if child := newNode(inner, elements); len(child.cursors) > 0 {
			n.children, n.cursors = append(n.children, child), append(n.cursors, child.cursors...)
		}
	}
	if len(n.children) != 1 || !n.children[0].repeated {
		return n
	}
	switch inner := n.children[0]; logicalType(column.Type()).(type) {
	case *format.MapType:
		n.wraps, inner.pairs = true, len(inner.children) == 2
	case *format.ListType:
		// Old writers repeat the item itself, and mark a record of one field by these names.
		n.wraps = true
		inner.wraps = len(inner.children) == 1 && inner.name != "array" && inner.name != n.name+"_tuple"
	}
	return n
}

func (p *Parquet) appendNode(dst []byte, n *node) []byte {
	switch {
	case len(n.cursors) == 0:
		return tuple.AppendNull(dst)
	case !n.optional && !n.repeated:
		return p.appendPresent(dst, n)
	}
	first := n.cursors[0]
	present := first.peek().DefinitionLevel() >= n.definition
	if !present {
		for _, c := range n.cursors {
			c.next()
		}
	}
	if n.optional && present {
		return p.appendPresent(dst, n)
	} else if n.optional {
		return tuple.AppendNull(dst)
	}
	start, count := len(dst), 0
	for more := present; more; more = first.repeats() >= n.repetition {
		if dst, count = p.appendPresent(dst, n), count+1; len(dst) > maxValueBytes {
			dst, p.fault = dst[:start], fmt.Errorf("the value is longer than the limit of %d MiB", maxValueBytes>>20)
		}
	}
	var header [5]byte
	if n.pairs {
		return slices.Insert(dst, start, tuple.AppendMapHeader(header[:0], count)...)
	}
	return slices.Insert(dst, start, tuple.AppendListHeader(header[:0], count)...)
}

// appendPresent appends a value that is not null, or one item of a repeated node.
func (p *Parquet) appendPresent(dst []byte, n *node) []byte {
	if n.encode != nil {
		encoded, err := n.encode(dst, n.cursors[0].next())
		if err != nil {
			p.fault = err
			return tuple.AppendNull(dst)
		}
		return encoded
	}
	isRecord := !n.wraps && !n.pairs
	if isRecord {
		dst = tuple.AppendMapHeader(dst, len(n.children))
	}
	for _, child := range n.children {
		if isRecord {
			dst = tuple.AppendText(dst, child.name)
		}
		dst = p.appendNode(dst, child)
	}
	return dst
}
