package testrun

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/cell"
)

func text(s string) tuple.Value { return tuple.AppendText(nil, s) }

// letters returns the dead letters that are new, each as its component, cause, detail, place and tuple.
func (s *session) letters() (part, error) {
	out := rows{codec: s.Codec}
	err := s.store.Letters(s.nextLetter, func(number uint64, letter store.Letter) (bool, error) {
		values := tuple.AppendMapHeader(nil, len(letter.Fields))
		for i, field := range letter.Fields {
			values = append(tuple.AppendText(values, field), letter.Values[i]...)
		}
		valid := func(s string) tuple.Value { return text(strings.ToValidUTF8(s, "\uFFFD")) }
		out.add(text(letter.Component), valid(letter.Cause), valid(letter.Detail), valid(letter.Origin().String()), values)
		s.nextLetter = number + 1
		return true, nil
	})
	return out.take("letters", "", ""), err
}

// state returns a component's entries, each as its state and then the values of its key.
func (s *session) state(name string) (part, error) {
	view, out := s.store.View(), rows{codec: s.Codec}
	defer view.Close()
	d, err := view.Description(name)
	if err == nil {
		err = view.State(name, nil, func(key, value []byte) (bool, error) {
			values, state := inspect.Entry(d.Layout, key, value)
			out.add(append([]tuple.Value{state}, values...)...)
			return true, nil
		})
	}
	return out.take("state", name, ""), err
}

func (s *session) everythingStored() ([]part, error) {
	parts, err := s.tables()
	for _, n := range s.topology.Nodes {
		p, stateErr := s.state(n.Name)
		parts, err = append(parts, p), errors.Join(err, stateErr)
	}
	return parts, err
}

// cellTypes returns the tables that the topology uses, with the types of their columns.
func (s *session) cellTypes() map[string]map[string]cell.Type {
	tables := map[string]map[string]cell.Type{}
	for _, n := range s.topology.Nodes {
		if user, ok := n.Definition.(interface {
			CellTypes() (string, map[string]cell.Type)
		}); ok {
			table, types := user.CellTypes()
			maps.Copy(types, tables[table])
			tables[table] = types
		}
	}
	return tables
}

// tables returns the rows of every table, each as its key and a map of its cells.
func (s *session) tables() (parts []part, err error) {
	for table, types := range s.cellTypes() {
		out := rows{codec: s.Codec}
		err := s.store.Scan(table, nil, func(row []byte, cells []cell.Cell) (bool, error) {
			values := tuple.AppendMapHeader(nil, len(cells))
			for _, c := range cells {
				values = append(tuple.AppendText(values, c.Column), cellValue(types[c.Column], c.Value)...)
			}
			out.add(cellValue(cell.Text, row), values)
			return true, nil
		})
		if err != nil && !errors.As(err, new(*store.NoTableError)) {
			return nil, err
		}
		parts = append(parts, out.take("table", table, ""))
	}
	return parts, nil
}

// cellValue returns content as its type, or else as bytes.
func cellValue(t cell.Type, content []byte) tuple.Value {
	if v, err := t.AppendValue(nil, content); err == nil && (t != cell.Text || utf8.Valid(content)) {
		return v
	}
	return tuple.AppendBytes(nil, content)
}

// fillTables stores cells, which come as a list of a table, a row, a column and a value for each.
func (s *session) fillTables(body []byte) error {
	encoded, err := s.Codec.decode(body)
	if err != nil {
		return err
	}
	writer, err := s.store.NewWriter("", 0)
	if err != nil {
		return err
	}
	defer writer.Close()
	types, opened, cells := s.cellTypes(), map[[2]string]*store.Table{}, tuple.NewReader(encoded)
	open := func(table, column string) (t *store.Table, err error) {
		if t = opened[[2]string{table, column}]; t == nil {
			t, err = writer.Table(table, []string{column})
			opened[[2]string{table, column}] = t
		}
		return t, err
	}
	for range cells.Open(tuple.List) {
		cells.Open(tuple.List)
		table, row, column, value := string(cells.Next().Content()), cells.Next().Content(), string(cells.Next().Content()), cells.Next()
		if types[table] == nil {
			return topology.Errorf("the test has rows for table %q, which no bolt uses. %s", table, option.Suggest(table, "The tables are", slices.Sorted(maps.Keys(types))))
		} else if value.Kind() == tuple.Null {
			continue
		}
		content, err := types[table][column].Append([]byte{}, value)
		if err != nil {
			return topology.Errorf("table %q, row %q, column %s: %v", table, row, column, err)
		}
		t, err := open(table, column)
		if err != nil {
			return err
		}
		t.Put(row, [][]byte{content})
	}
	// A table that the test gives no rows is empty, and not missing.
	for table, columns := range types {
		if _, err := writer.Table(table, slices.Sorted(maps.Keys(columns))); err != nil {
			return err
		}
	}
	changes := writer.Cut(true)
	return s.store.Commit(&changes)
}
