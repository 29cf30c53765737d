package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/topohost/topohost/host/internal/bytemap"
	"github.com/topohost/topohost/host/option"
)

// A Table gathers one task's puts.
//
// A row is one key. Its value is its cells in order of column ID, each as the ID
// and the length, both varints, and then the bytes. Puts are Pebble merges, so
// changing some cells of a row never has to read the others.
type Table struct {
	prefix  []byte
	columns []column // In order of ID.
	rows    *bytemap.Map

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
func (t *Table) Put(row []byte, cells [][]byte) {
	encoded := t.encoded[:0]
	for _, c := range t.columns {
		if cell := cells[c.position]; cell != nil {
			encoded = appendSized(binary.AppendUvarint(encoded, uint64(c.id)), cell)
		}
	}
	if t.encoded = encoded; len(encoded) == 0 {
		return
	}
	if i, added := t.rows.Add(row, encoded); !added {
		t.merged = mergeCells(t.merged[:0], t.rows.Value(i), encoded)
		t.rows.Replace(i, t.merged)
	}
}

func cutCell(cells []byte) (id int, content, rest []byte) {
	number, n := binary.Uvarint(cells)
	content, rest = cutSized(cells[n:])
	return int(number), content, rest
}

// mergeCells appends the cells of newer, and those of older that newer does not have.
func mergeCells(dst, older, newer []byte) []byte {
	for len(older) > 0 && len(newer) > 0 {
		olderID, _, olderRest := cutCell(older)
		newerID, _, newerRest := cutCell(newer)
		if olderID < newerID {
			dst = append(dst, older[:len(older)-len(olderRest)]...)
		} else {
			dst, newer = append(dst, newer[:len(newer)-len(newerRest)]...), newerRest
		}
		if olderID <= newerID {
			older = olderRest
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
	return known, s.db.Set(named(spaceColumns, table), encoded, pebble.Sync)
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

// A Cell is a column's value in one row.
type Cell struct {
	Column string
	Value  []byte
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
func (s *Store) Scan(table string, prefix []byte, visit func(row []byte, cells []Cell) (bool, error)) error {
	snapshot := s.db.NewSnapshot()
	defer snapshot.Close()
	tables, err := columnsByTable(snapshot)
	if err != nil {
		return err
	}
	columns, exists := tables[table]
	if !exists {
		missing := &NoTableError{Name: table}
		for name := range tables {
			missing.Known = append(missing.Known, name)
		}
		slices.Sort(missing.Known)
		return missing
	}
	start := named(spaceRows, table)
	var cells []Cell
	return each(snapshot, slices.Concat(start, prefix), func(key, value []byte) (bool, error) {
		for cells = cells[:0]; len(value) > 0; {
			id, content, rest := cutCell(value)
			cells, value = append(cells, Cell{columns[id], content}), rest
		}
		return visit(key[len(start):], cells)
	})
}
