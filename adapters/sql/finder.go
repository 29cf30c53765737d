package sql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/topohost/topohost/adapters/internal/lookup"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// A finder is the lookup.Source of one task. Its keys are the values of the key's fields.
type finder struct {
	*reader
	table              *table // Nil while a bolt has yet to make it.
	described          time.Time
	compared, selected []*column
	pace               pace
}

func (f *finder) Key(buffer []byte, in *tuple.Batch, row int) ([]byte, error) {
	key := buffer[:0]
	for _, field := range f.keyAt[in.Input] {
		key = append(key, in.Value(row, field)...)
	}
	return key, nil
}

func (f *finder) Missing(key []byte) error {
	return fmt.Errorf("table %q has no row with %s", f.name.Text, f.show(key))
}

func (f *finder) show(key []byte) string {
	var parts []string
	values := tuple.NewReader(key)
	for _, column := range f.key.columns {
		parts = append(parts, fmt.Sprintf("%s = %s", column.Text, values.Next()))
	}
	return strings.Join(parts, " and ")
}

func (f *finder) Read(ctx context.Context, keys [][]byte) ([]lookup.Answer, error) {
	answers := make([]lookup.Answer, len(keys))
	err := f.session(ctx, func(s *session) error {
		if err := f.describe(s); err != nil || f.table == nil {
			return err
		}
		return f.pace.run(s, func() error { return f.read(s, keys, answers) })
	})
	if err != nil {
		f.table = nil
		return nil, component.Unavailable{Cause: f.explain(f.name.Text, err)}
	}
	return answers, nil
}

// describe keeps up with changes of the table.
func (f *finder) describe(s *session) (err error) {
	if f.table != nil && time.Since(f.described) < 5*time.Second {
		return nil
	}
	if f.table, err = s.describe(s, f.name.Text); err != nil || f.table == nil && f.creators.include(&f.target) {
		return err
	} else if f.described = time.Now(); f.table == nil {
		return missingTable(s, f.name.Text, "")
	}
	if f.compared, err = f.table.find(option.Texts(f.key.columns)); err == nil {
		f.selected, err = f.table.find(option.Texts(f.added.columns))
	}
	return err
}

// rehearse checks the names and our rights, with a key that no row has.
func (f *finder) rehearse(s *session) error {
	err := f.describe(s)
	if err == nil && f.table != nil {
		_, err = s.texts(s.search(f.table, f.compared, f.selected, 1), make([]any, len(f.compared))...)
	}
	return err
}

func (f *finder) read(s *session, keys [][]byte, answers []lookup.Answer) error {
	fail := func(index int, err error) {
		answers[index] = lookup.Answer{Err: fmt.Errorf("table %q: %w", f.name.Text, err)}
	}
	var rows []*row
	for index, key := range keys {
		values := tuple.NewReader(key)
		if r, err := f.table.newRow(s.habits(), index, f.compared, func(int) tuple.Value { return values.Next() }); err != nil {
			fail(index, err)
		} else if !slices.ContainsFunc(r.args, func(arg any) bool { return arg == nil }) {
			rows = append(rows, r)
		}
	}
	most := min(s.habits().searchKeys, max(s.habits().parameters/len(f.compared), 1))
	return f.table.sift(rows, most, func(some []*row, args []any) error {
		for _, r := range some {
			answers[r.index] = lookup.Answer{} // A search that was refused may have got part of the way.
		}
		return query(s, s.search(f.table, f.compared, f.selected, len(some)), args, func(values []any) {
			index := some[position(values[0])].index
			if a := &answers[index]; a.Found {
				fail(index, fmt.Errorf("several rows have %s", f.show(keys[index])))
			} else if a.Err == nil {
				if err := f.decode(a, values[1:]); err != nil {
					fail(index, err)
				}
			}
		})
	}, func(r *row, err error) { fail(r.index, err) })
}

// position reads the number that a search gives each key.
func position(result any) int {
	if n, unsigned := result.(uint64); unsigned {
		return int(n)
	}
	return int(result.(int64))
}

func (f *finder) decode(a *lookup.Answer, results []any) (err error) {
	a.Found = true
	for i := 0; i < len(results) && err == nil; i++ {
		a.Values, err = f.selected[i].appendResult(a.Values, results[i])
	}
	return err
}
