package store

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/bytemap"
	"github.com/topohost/topohost/host/unstable/cell"
)

// A Table gathers one task's puts.
//
// A row is one key. Its value is its cells in order of column ID, each as the ID
// with its kind and the length, both varints, and then the bytes. Puts are Pebble merges, so
// changing some cells of a row never has to read the others.
type Table struct {
	prefix  []byte
	columns []column // In order of ID.
	rows    *bytemap.Map

	// The latest puts wait until a group of them can be looked up together.
	waiting         bytemap.Group
	ends            [bytemap.GroupSize + 1]int // In encoded.
	encoded, merged []byte
}

type column struct{ id, position int }

// Table returns a Table that writes the given columns, creating it if need be.
func (w *Writer) Table(name string, columns []string) (*Table, error) {
	known, err := w.store.addColumns(name, columns)
	if err != nil {
		return nil, err
	}
	table := &Table{prefix: named(spaceRows, name), rows: newSegmentMap()}
	for position, name := range columns {
		table.columns = append(table.columns, column{slices.Index(known, name), position})
	}
	slices.SortFunc(table.columns, func(a, b column) int { return cmp.Compare(a.id, b.id) })
	w.tables = append(w.tables, table)
	return table, nil
}

// Put writes the cells that are not nil.
func (t *Table) Put(row []byte, cells [][]byte) { t.write(row, cells, plainCell, nil) }

// PutAt is Put for cells that replace only those of no later time.
func (t *Table) PutAt(row []byte, cells [][]byte, milliseconds int64) {
	var stamp [wordBytes]byte
	t.write(row, cells, stampedCell, binary.BigEndian.AppendUint64(stamp[:0], uint64(milliseconds)))
}

// Add adds 8-byte amounts to cells.
func (t *Table) Add(row []byte, amounts [][]byte) { t.write(row, amounts, addedCell, nil) }

func (t *Table) write(row []byte, cells [][]byte, kind int, stamp []byte) {
	encoded := t.encoded
	for _, c := range t.columns {
		if content := cells[c.position]; content != nil {
			encoded = binary.AppendUvarint(binary.AppendUvarint(encoded, uint64(c.id|kind)), uint64(len(stamp)+len(content)))
			encoded = append(append(encoded, stamp...), content...)
		}
	}
	if len(encoded) == len(t.encoded) {
		return
	}
	const mostWaitingBytes = 64 << 10
	if t.encoded, t.ends[t.waiting.Len()+1] = encoded, len(encoded); t.waiting.Add(row) || len(encoded) > mostWaitingBytes {
		t.settle()
	}
}

// settle moves the waiting puts into rows.
func (t *Table) settle() {
	t.rows.Warm(&t.waiting)
	for i := range t.waiting.Len() {
		cells := t.encoded[t.ends[i]:t.ends[i+1]]
		if entry, added := t.rows.AddOf(&t.waiting, i, cells); !added {
			t.merged = mergeCells(t.merged[:0], t.rows.Value(entry), cells)
			t.rows.Replace(entry, t.merged)
		}
	}
	t.waiting.Reset()
	t.encoded = t.encoded[:0]
}

// addColumns returns all the columns of a table, after giving IDs to the new ones among columns.
func (s *Store) addColumns(table string, columns []string) ([]string, error) {
	s.columnsMu.Lock()
	defer s.columnsMu.Unlock()
	tables, err := columnsByTable(s.db)
	known := tables[table]
	for _, name := range columns {
		if !slices.Contains(known, name) {
			known = append(known, name)
		}
	}
	if err != nil || len(known) == len(tables[table]) {
		return known, err
	}
	encoded, err := json.Marshal(known)
	if err != nil {
		return nil, err
	}
	return known, s.set(named(spaceColumns, table), encoded)
}

func columnsByTable(r pebble.Reader) (map[string][]string, error) {
	tables := map[string][]string{}
	return tables, each(r, []byte{spaceColumns}, func(key, value []byte) (bool, error) {
		name, _ := cutSized(key[1:])
		var columns []string
		err := json.Unmarshal(value, &columns)
		tables[string(name)] = columns
		return true, err
	})
}

// A NoTableError says that no bolt has ever written to a table of this name.
type NoTableError struct {
	Name  string
	Known []string
}

func (e *NoTableError) Error() string {
	return fmt.Sprintf("there is no table %q. %s", e.Name, option.Suggest(e.Name, "The tables are", e.Known))
}

// Scan visits the rows whose keys start with prefix, in order and as of one
// checkpoint, until visit returns false. Its arguments are valid only during the call.
func (s *Store) Scan(table string, prefix []byte, visit func(row []byte, cells []cell.Cell) (bool, error)) error {
	return s.ScanFrom(table, prefix, nil, visit)
}

// ScanFrom is Scan without the rows before from.
func (s *Store) ScanFrom(table string, prefix, from []byte, visit func(row []byte, cells []cell.Cell) (bool, error)) error {
	snapshot := s.db.NewSnapshot()
	defer s.release(snapshot)
	columns, err := columnsOf(snapshot, table)
	if err != nil {
		return err
	}
	start := named(spaceRows, table)
	var cells []cell.Cell
	return eachFrom(snapshot, slices.Concat(start, prefix), slices.Concat(start, from), func(key, value []byte) (bool, error) {
		cells = appendCells(cells[:0], value, columns)
		return visit(key[len(start):], cells)
	})
}

// Tables returns the names of the tables, in order.
func (s *Store) Tables() ([]string, error) {
	tables, err := columnsByTable(s.db)
	return slices.Sorted(maps.Keys(tables)), err
}

// Rows returns a table's columns, and the cells of some of its rows as of one checkpoint.
func (s *Store) Rows(table string, keys [][]byte) (columns []string, rows [][]cell.Cell, err error) {
	view := s.View()
	defer view.Close()
	return view.Rows(table, keys)
}

// Rows is Store.Rows as of the view.
func (v View) Rows(table string, keys [][]byte) (columns []string, rows [][]cell.Cell, err error) {
	if columns, err = columnsOf(v.snapshot, table); err != nil {
		return nil, nil, err
	}
	rows, start := make([][]cell.Cell, len(keys)), named(spaceRows, table)
	for i, key := range keys {
		value, err := get(v.snapshot, slices.Concat(start, key))
		if err != nil {
			return nil, nil, err
		}
		rows[i] = appendCells(nil, value, columns)
	}
	return columns, rows, nil
}

func columnsOf(r pebble.Reader, table string) ([]string, error) {
	tables, err := columnsByTable(r)
	if err == nil && tables[table] == nil {
		err = &NoTableError{Name: table, Known: slices.Sorted(maps.Keys(tables))}
	}
	return tables[table], err
}

func appendCells(cells []cell.Cell, row []byte, columns []string) []cell.Cell {
	for len(row) > 0 {
		c, rest := cutCell(row)
		cells, row = append(cells, cell.Cell{Column: columns[c.id], Value: c.value()}), rest
	}
	return cells
}
