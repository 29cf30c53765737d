package sql

import (
	"fmt"
	"slices"
	"strings"
)

// An order says how tuples become rows. Each delivery has its own copy, since the topology may be edited before it is made.
type order struct {
	Table   string   `msgpack:"table"`
	Columns []string `msgpack:"columns"`
	Fields  []string `msgpack:"fields"` // One for each column.
	Key     []int    `msgpack:"key"`    // Indexes of columns.
	Create  bool     `msgpack:"create"`
	Kinds   []kind   `msgpack:"kinds"` // Of the columns of a new table. Those not given are otherKind.
}

// A layout is an order that has been fitted to its table.
type layout struct {
	*table
	written []*column
	key     []int
}

func (o *order) fit(t *table) (l *layout, err error) {
	if l = (&layout{table: t, key: o.Key}); t.unsafe != "" {
		return nil, misfitf("it cannot be written exactly once, because %s", t.unsafe)
	} else if l.written, err = t.find(o.Columns); err != nil {
		return nil, misfitf(`%w Choose what is written with "columns"`, err)
	}
	for i, c := range l.written {
		if first := slices.Index(l.written, c); first < i {
			return nil, misfitf("column %q is written twice, as %q and as %q", c.name, o.Columns[first], o.Columns[i])
		} else if c.computed {
			return nil, misfitf("column %q is generated, and cannot be written", c.name)
		}
	}
	for _, c := range t.columns {
		if c.required && !slices.Contains(l.written, c) {
			return nil, misfitf("column %q is NOT NULL and has no default, but nothing is written to it", c.name)
		}
	}
	return l, l.checkKey()
}

func (l *layout) checkKey() error {
	key := namesOf(pick(l.written, l.key))
	if len(key) == 0 || slices.ContainsFunc(l.uniques, func(unique []string) bool { return sameNames(unique, key) }) {
		return nil
	}
	var others []string
	for _, unique := range l.uniques {
		others = append(others, "("+strings.Join(unique, ", ")+")")
	}
	advice := "Add one"
	if len(others) > 0 {
		advice = "Those that it has are on " + strings.Join(others, " and ")
	}
	return misfitf(`"key" needs a primary key or a unique index on just (%s). %s`, strings.Join(key, ", "), advice)
}

// parted returns the columns of the key, and the other written ones.
func (l *layout) parted() (key, others []*column) {
	key = pick(l.written, l.key)
	return key, slices.DeleteFunc(slices.Clone(l.written), func(c *column) bool { return slices.Contains(key, c) })
}

// insert returns the statement that writes n rows.
func (l *layout) insert(d dialect, n int) string {
	h, width := d.habits(), len(l.written)
	var text strings.Builder
	fmt.Fprintf(&text, "INSERT INTO %s (%s) VALUES (", l.quoted, h.names(l.written))
	for i := range n * width {
		if i%width > 0 {
			text.WriteByte(',')
		} else if i > 0 {
			text.WriteString("),(")
		}
		text.WriteString(h.parameter(i + 1))
	}
	if text.WriteByte(')'); len(l.key) > 0 {
		text.WriteString(d.upsert(l))
	}
	return text.String()
}

// rehearse has the database check the statement and our rights, and writes nothing.
func (l *layout) rehearse(s *session) error {
	if _, err := s.texts("EXPLAIN "+l.insert(s.dialect, 1), make([]any, len(l.written))...); !is[refusal](err) {
		return err
	}
	return nil // Its nulls were refused.
}
