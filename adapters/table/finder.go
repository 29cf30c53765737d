package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/adapters/internal/lookup"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/capability"
	"github.com/topohost/topohost/host/unstable/cell"
)

// A finder is the lookup.Source of one task.
type finder struct {
	*lookupDefinition
	task component.Task
}

func (f finder) Key(buffer []byte, in *tuple.Batch, row int) ([]byte, error) {
	return f.row.fill(buffer, in, row)
}

func (f finder) Missing(key []byte) error {
	return fmt.Errorf("table %q has no row %q with any of these columns", f.table(), key)
}

func (f finder) Read(ctx context.Context, keys [][]byte) (answers []lookup.Answer, err error) {
	var rows [][]cell.Cell
	if f.store == nil {
		rows, err = f.readLocal(keys)
	} else {
		rows, err = f.readRemote(ctx, keys)
	}
	for i, cells := range rows {
		answers = append(answers, f.decode(keys[i], cells))
	}
	return answers, err
}

func (f finder) decode(key []byte, cells []cell.Cell) (a lookup.Answer) {
	slices.SortFunc(cells, func(a, b cell.Cell) int { return strings.Compare(a.Column, b.Column) })
	for _, c := range f.columns {
		name := c.name()
		own := slices.DeleteFunc(slices.Clone(cells), func(found cell.Cell) bool {
			return found.Column != name && (!c.Whole || !strings.HasPrefix(found.Column, name))
		})
		if a.Found = a.Found || len(own) > 0; len(own) == 0 {
			a.Values = tuple.AppendNull(a.Values)
		} else if c.Whole {
			a.Values = tuple.AppendMapHeader(a.Values, len(own))
		}
		for _, found := range own {
			if c.Whole && a.Err == nil {
				a.Values, a.Err = cell.Text.AppendValue(a.Values, []byte(found.Column[len(name):]))
			}
			if a.Err == nil {
				a.Values, a.Err = c.kind.AppendValue(a.Values, found.Value)
			}
			if a.Err != nil {
				a.Err = fmt.Errorf(`row %q of table %q: column %q: %w; see "types"`, key, f.table(), found.Column, a.Err)
				return a
			}
		}
	}
	return a
}

func (f finder) readRemote(ctx context.Context, keys [][]byte) ([][]cell.Cell, error) {
	columns := make([]hbase.Column, len(f.columns))
	for i, c := range f.columns {
		columns[i] = c.Column
	}
	found, err := f.store.Get(ctx, f.table(), keys, columns)
	if err != nil {
		return nil, component.Unavailable{Cause: f.explain(err)}
	}
	rows := make([][]cell.Cell, len(found))
	for i := range found {
		rows[i] = named(nil, found[i])
	}
	return rows, nil
}

func (f finder) readLocal(keys [][]byte) ([][]cell.Cell, error) {
	reader, can := f.task.(capability.TableReader)
	if !can {
		return nil, errors.New("only the host's own process can read a local table")
	}
	columns, rows, err := reader.Rows(f.table(), keys)
	if err != nil {
		return nil, errors.New(err.Error()) // A missing table is a failure of the run, as with HBase, and not of its usage.
	}
	var families []string
	for _, name := range columns {
		if family, _, _ := strings.Cut(name, ":"); !slices.Contains(families, family) {
			families = append(families, family)
		}
	}
	for _, c := range f.columns {
		if !slices.Contains(families, c.Family) {
			return nil, fmt.Errorf("table %q: %w", f.table(), hbase.NoFamily(c.Family, families))
		}
	}
	return rows, nil
}

func named(dst []cell.Cell, cells []hbase.Cell) []cell.Cell {
	for _, c := range cells {
		dst = append(dst, cell.Cell{Column: c.Column.Family + ":" + c.Column.Qualifier, Value: c.Value})
	}
	return dst
}
