package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/host/cell"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// These bound a task's memory when rows are large.
const (
	maxCacheBytes = 256 << 20
	partBytes     = 8 << 20 // About how much is read, or emitted, at once.
	firstPartRows = 16
)

// A finder is one task of a lookup. It reads all the rows of a batch at once, when it has seen that they are small.
type finder struct {
	*lookup
	task       component.Task
	cache      *simplelru.LRU[string, *answer] // May be nil.
	cacheBytes int
	partRows   int
}

// An answer is what a row adds to a tuple.
type answer struct {
	values  []byte // One for each column.
	found   bool
	err     error // If a cell is not of its type.
	expires time.Time
}

func (a *answer) size(key string) int { return 100 + len(key) + len(a.values) }

func newFinder(l *lookup, task component.Task) (f *finder, err error) {
	if f = (&finder{lookup: l, task: task, partRows: firstPartRows}); l.cacheRows > 0 {
		f.cache, err = simplelru.NewLRU(l.cacheRows, func(key string, a *answer) { f.cacheBytes -= a.size(key) })
	}
	return f, err
}

func (f *finder) Process(ctx context.Context, in tuple.Batch) error {
	for in.Len() > 0 {
		part := cut(&in, f.partRows)
		answers, err := f.answer(ctx, &part)
		if err != nil {
			return err
		}
		total, largest := 1, 1
		for key, a := range answers {
			total, largest = total+a.size(key), max(largest, a.size(key))
		}
		f.partRows = min(max(f.partRows, 4*part.Len()), 1+partBytes*max(len(answers), 1)/total)
		for part.Len() > 0 {
			some := cut(&part, 1+partBytes/largest)
			f.emit(&some, answers)
			if sender, can := f.task.(component.TrackingTask); can && part.Len()+in.Len() > 0 {
				if _, err := sender.Send(ctx); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// cut takes up to rows tuples off the front of in.
func cut(in *tuple.Batch, rows int) (front tuple.Batch) {
	rows = min(rows, in.Len())
	front, *in = in.Slice(0, rows), in.Slice(rows, in.Len())
	return front
}

func (f *finder) emit(in *tuple.Batch, answers map[string]*answer) {
	var key []byte
	component.Steps(f.task, in, func(row int) (err error) {
		if key, err = f.row.fill(key, in, row); err != nil {
			return err
		}
		a := answers[string(key)]
		switch {
		case a.err != nil:
			return fmt.Errorf("row %q of table %q: %w", key, f.table(), a.err)
		case !a.found && f.missing == missingReject:
			return fmt.Errorf("table %q has no row %q with any of these columns", f.table(), key)
		case !a.found && f.missing == missingDrop:
			return nil
		}
		out := f.task.Output(0)
		for _, field := range f.keptAt[in.Input] {
			out.Value(in.Value(row, field))
		}
		for values := tuple.NewReader(a.values); values.Len() > 0; {
			out.Value(values.Next())
		}
		out.End(in.Origin(row))
		return nil
	})
}

// answer returns one for the key of each tuple that has a key.
func (f *finder) answer(ctx context.Context, in *tuple.Batch) (map[string]*answer, error) {
	answers, now := map[string]*answer{}, f.task.Now()
	var key []byte
	var unknown [][]byte
	for row := range in.Len() {
		var err error
		if key, err = f.row.fill(key, in, row); err != nil || answers[string(key)] != nil {
			continue
		}
		var a *answer
		if f.cache != nil {
			a, _ = f.cache.Get(string(key))
		}
		if a == nil || !now.Before(a.expires) {
			a, unknown = &answer{expires: now.Add(f.cacheTime)}, append(unknown, bytes.Clone(key))
		}
		answers[string(key)] = a
	}
	if len(unknown) == 0 {
		return answers, nil
	}
	rows, err := f.read(ctx, unknown)
	for i, cells := range rows {
		key := string(unknown[i])
		f.decode(answers[key], cells)
		f.remember(key, answers[key])
	}
	return answers, err
}

func (f *finder) remember(key string, a *answer) {
	if f.cache == nil {
		return
	}
	f.cache.Remove(key)
	f.cache.Add(key, a)
	for f.cacheBytes += a.size(key); f.cacheBytes > maxCacheBytes; {
		f.cache.RemoveOldest()
	}
}

func (f *finder) decode(a *answer, cells []cell.Cell) {
	slices.SortFunc(cells, func(a, b cell.Cell) int { return strings.Compare(a.Column, b.Column) })
	for _, c := range f.columns {
		name := c.name()
		own := slices.DeleteFunc(slices.Clone(cells), func(found cell.Cell) bool {
			return found.Column != name && (!c.Whole || !strings.HasPrefix(found.Column, name))
		})
		if a.found = a.found || len(own) > 0; len(own) == 0 {
			a.values = tuple.AppendNull(a.values)
		} else if c.Whole {
			a.values = tuple.AppendMapHeader(a.values, len(own))
		}
		for _, found := range own {
			if c.Whole && a.err == nil {
				a.values, a.err = cell.Text.AppendValue(a.values, []byte(found.Column[len(name):]))
			}
			if a.err == nil {
				a.values, a.err = c.kind.AppendValue(a.values, found.Value)
			}
			if a.err != nil {
				a.err = fmt.Errorf(`column %q: %w; see "types"`, found.Column, a.err)
				return
			}
		}
	}
}

// read waits for as long as HBase is down.
func (f *finder) read(ctx context.Context, keys [][]byte) ([][]cell.Cell, error) {
	if f.store == nil {
		return f.readLocal(keys)
	}
	columns := make([]hbase.Column, len(f.columns))
	for i, c := range f.columns {
		columns[i] = c.Column
	}
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		found, err := f.store.Get(ctx, f.table(), keys, columns)
		if err == nil {
			rows := make([][]cell.Cell, len(found))
			for i := range found {
				rows[i] = named(nil, found[i])
			}
			return rows, f.task.Waiting(nil)
		}
		if err = cmp.Or(context.Cause(ctx), f.task.Waiting(f.explain(err))); err != nil {
			return nil, err
		}
		time.Sleep(pause)
	}
}

func (f *finder) readLocal(keys [][]byte) ([][]cell.Cell, error) {
	reader, can := f.task.(component.TableReader)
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
			return nil, fmt.Errorf("table %q: it has no family %q. %s", f.table(), c.Family, option.Suggest(c.Family, "Its families are", families))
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
