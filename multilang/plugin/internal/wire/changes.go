package wire

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// Changes are the effects that can come with every tuple, each a msgpack list that starts with its kind.
type Changes []byte

const (
	setState = iota
	putRow
	addMeasure
)

func (c Changes) start(kind int64, items int) []byte {
	return tuple.AppendInt(tuple.AppendListHeader(c, 1+items), kind)
}

// Set adds a State.Set.
func (c *Changes) Set(key, value []byte) {
	*c = tuple.AppendBytes(tuple.AppendBytes(c.start(setState, 2), key), value)
}

// Put adds a Table.Put, for the table that an Answer numbered.
func (c *Changes) Put(table int, row []byte, cells [][]byte) {
	*c = tuple.AppendBytes(tuple.AppendInt(c.start(putRow, 2+len(cells)), int64(table)), row)
	for _, cell := range cells {
		if cell == nil {
			*c = tuple.AppendNull(*c)
		} else {
			*c = tuple.AppendBytes(*c, cell)
		}
	}
}

// Measure adds a Task.Measure.
func (c *Changes) Measure(name string, value float64) {
	*c = tuple.AppendFloat(tuple.AppendText(c.start(addMeasure, 2), name), value)
}

// A Table is one that a plugin has opened.
type Table struct {
	component.Table
	Name    string
	Columns []string
}

// Apply makes the changes. After an error only some are made, so the run must end.
func (c Changes) Apply(task component.Task, tables []Table) (err error) {
	r := tuple.NewReader(c)
	var items []tuple.Value
	var cells [][]byte
	for r.Len() > 0 && err == nil {
		items = items[:0]
		for range r.Open(tuple.List) {
			items = append(items, r.Next())
		}
		if len(items) < 3 || r.Err() != nil {
			return errMalformed
		}
		switch kind, first, second := number(items[0]), items[1], items[2]; {
		case kind == setState:
			err = task.State().Set(first.Content(), second.Content())
		case kind == addMeasure && second.Kind() == tuple.Float:
			task.Measure(string(first.Content()), second.Float())
		case kind == putRow && number(first) < uint64(len(tables)) && len(items[3:]) == len(tables[number(first)].Columns):
			cells = cells[:0]
			for _, cell := range items[3:] {
				if cells = append(cells, nil); cell.Kind() != tuple.Null {
					cells[len(cells)-1] = cell.Content()
				}
			}
			tables[number(first)].Put(second.Content(), cells)
		default:
			err = errMalformed
		}
	}
	return err
}

// number returns something that no kind or table has, unless v is a whole number.
func number(v tuple.Value) uint64 {
	n := int64(-1)
	if v.Kind() == tuple.Int {
		n, _ = v.Int()
	}
	return uint64(n)
}
